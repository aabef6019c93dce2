"""Django's settings. What an operator may change is in `todoboard.config`."""

from importlib.metadata import distribution
from pathlib import Path

from csp.constants import NONE, SELF

from todoboard.config import Config
from todoboard.databases import postgresql, sqlite

CONFIG = Config.from_environment()

# A wheel holds templates and static files inside the package; a checkout, beside it.
_PACKAGE = Path(__file__).resolve().parent
BASE_DIR = _PACKAGE if (_PACKAGE / "templates").is_dir() else _PACKAGE.parent
# For its reference page. As an installed app, it would be imported by every command.
_NINJA = Path(str(distribution("django-ninja").locate_file("ninja")))

DEBUG = CONFIG.debug
SECRET_KEY = CONFIG.secret()
ALLOWED_HOSTS = CONFIG.allowed_hosts

INSTALLED_APPS = [
    "django.contrib.auth",
    "sessions.apps.SessionsConfig",  # Ahead of staticfiles, whose `runserver` it replaces.
    "sessions.apps.OwnersAdminConfig",
    "django.contrib.contenttypes",
    "django.contrib.sessions",
    "django.contrib.messages",
    "django.contrib.staticfiles",
]

MIDDLEWARE = [
    "django.middleware.security.SecurityMiddleware",
    "whitenoise.middleware.WhiteNoiseMiddleware",
    "sessions.middleware.api_urls",
    "sessions.middleware.optional_trailing_slash",
    "csp.middleware.CSPMiddleware",
    "sessions.resubmission.once_per_submission",
    "django.contrib.sessions.middleware.SessionMiddleware",
    "django.middleware.common.CommonMiddleware",
    "django.middleware.csrf.CsrfViewMiddleware",
    "django.contrib.auth.middleware.AuthenticationMiddleware",
    "django.contrib.auth.middleware.LoginRequiredMiddleware",
    "django.contrib.messages.middleware.MessageMiddleware",
    "django.middleware.clickjacking.XFrameOptionsMiddleware",
    "sessions.middleware.browser_time_zone",
    "sessions.middleware.RebuildingPage",
]

if CONFIG.oidc_issuer:
    INSTALLED_APPS += ["allauth.account", "allauth.socialaccount"]
    MIDDLEWARE += ["allauth.account.middleware.AccountMiddleware"]

ROOT_URLCONF = "todoboard.urls"
API_URLCONF = "todoboard.api_urls"
ASGI_APPLICATION = "todoboard.asgi.application"
TEST_RUNNER = "tests.runner.PytestRunner"

TEMPLATES = [
    {
        "BACKEND": "sessions.template_backend.LazyTemplates",
        "NAME": "django",
        "DIRS": [BASE_DIR / "templates", _NINJA / "templates"],
        "APP_DIRS": True,
        "OPTIONS": {
            "context_processors": [
                "django.template.context_processors.request",
                "django.contrib.auth.context_processors.auth",
                "django.contrib.messages.context_processors.messages",
            ],
        },
    },
]
FORM_RENDERER = "sessions.template_backend.LazyFormRenderer"

DATABASES = {"default": postgresql(CONFIG.database_url) if CONFIG.database_url else sqlite(CONFIG.sqlite_file)}
DEFAULT_AUTO_FIELD = "django.db.models.BigAutoField"

AUTH_USER_MODEL = "board.User"
AUTH_PASSWORD_VALIDATORS = [
    {"NAME": "django.contrib.auth.password_validation.MinimumLengthValidator"},
    {"NAME": "django.contrib.auth.password_validation.CommonPasswordValidator"},
]
LOGIN_URL = LOGOUT_REDIRECT_URL = "login"
LOGIN_REDIRECT_URL = "board"

# Cookies ignore ports, so Django's usual names would collide with other projects on localhost.
SESSION_COOKIE_NAME = "todoboard_session"
CSRF_COOKIE_NAME = "todoboard_csrf"
CSRF_TRUSTED_ORIGINS = [CONFIG.public_url] if CONFIG.public_url else []
if (CONFIG.public_url or "").startswith("https:"):
    SESSION_COOKIE_SECURE = CSRF_COOKIE_SECURE = True
    SECURE_PROXY_SSL_HEADER = ("HTTP_X_FORWARDED_PROTO", "https")

CONTENT_SECURITY_POLICY = {
    "DIRECTIVES": {
        "default-src": [NONE],
        "script-src": [SELF],
        "style-src": [SELF],
        "img-src": [SELF, "data:"],
        "connect-src": [SELF],
        "manifest-src": [SELF],
        "form-action": [SELF],
        "base-uri": [NONE],
        "frame-ancestors": [NONE],
    },
}

TIME_ZONE = "UTC"
USE_I18N = False

STATIC_URL = "/static/"
STATICFILES_DIRS = [BASE_DIR / "static", _NINJA / "static"]
# Served from where they are installed, so that no `collectstatic` is needed.
WHITENOISE_USE_FINDERS = True
WHITENOISE_MIMETYPES = {".webmanifest": "application/manifest+json"}

LOGGING = {
    "version": 1,
    "disable_existing_loggers": False,
    "formatters": {"json": {"()": "todoboard.logs.JsonFormatter"}, "text": {"()": "todoboard.logs.TextFormatter"}},
    "handlers": {"stderr": {"class": "logging.StreamHandler", "formatter": CONFIG.log_format}},
    "root": {"handlers": ["stderr"], "level": "WARNING"},
    "loggers": {
        "django": {"handlers": []},
        "todoboard.requests": {"level": "INFO" if CONFIG.log_requests else "WARNING"},
        "sessions.jobs.rebuilding": {"level": "INFO"},
        "psycopg.pool": {"level": "ERROR"},  # It would report every failed attempt of an outage.
        # A refused request concerns its client, not the operator.
        "django.request": {"level": "ERROR"},
        "django.security.DisallowedHost": {"level": "CRITICAL"},
    },
}
