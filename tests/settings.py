"""The real settings, in a scratch home that goes away with the test run."""

import atexit
import os
import shutil
import tempfile

from tests.support.database import new_database_url

_home = tempfile.mkdtemp(prefix="todoboard-tests-")
atexit.register(shutil.rmtree, _home, ignore_errors=True)

_KEPT = ("PATH", "CI", "LANG", "TERM", "TMPDIR", "SYSTEMROOT", "DJANGO_SETTINGS_MODULE")
_KEPT_PREFIXES = ("TODOBOARD_TEST_", "PYTEST_", "SSL_CERT_", "UV_")
for _name in [name for name in os.environ if name not in _KEPT and not name.startswith(_KEPT_PREFIXES)]:
    del os.environ[_name]
os.environ |= {
    "HOME": _home,
    "TODOBOARD_DATA": os.path.join(_home, "data"),
    "TODOBOARD_DATABASE_URL": new_database_url(),
}

from todoboard.settings import *  # noqa: E402, F403

del os.environ["TODOBOARD_DATABASE_URL"]  # Or commands that tests start would inherit it.
PASSWORD_HASHERS = ["django.contrib.auth.hashers.MD5PasswordHasher"]
