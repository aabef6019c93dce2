"""Imports Daphne's server, which installs Twisted's asyncio reactor. Nothing may import Twisted before that."""

import os
import sys

# Autobahn's native code is slow to load, and only speeds up what a browser sends, which for our pages is nothing.
os.environ.setdefault("AUTOBAHN_USE_NVX", "0")

# Twisted loads TLS whenever it can, which slows every start. We leave TLS to a proxy. None makes the import fail.
_is_hidden = sys.modules.setdefault("OpenSSL", None) is None  # type: ignore[arg-type]
try:
    import daphne.server  # noqa: F401
finally:
    if _is_hidden:
        del sys.modules["OpenSSL"]
