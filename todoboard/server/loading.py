"""Imports Daphne's server, which installs Twisted's asyncio reactor. Nothing may import Twisted before that."""

import sys

# Twisted loads TLS whenever it can, which slows every start. We leave TLS to a proxy. None makes the import fail.
_is_hidden = sys.modules.setdefault("OpenSSL", None) is None  # type: ignore[arg-type]
try:
    import daphne.server  # noqa: F401
finally:
    if _is_hidden:
        del sys.modules["OpenSSL"]
