"""Everything comes from the environment; docs/deployment.md lists the variables."""

import secrets
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

import environ
from filelock import FileLock
from platformdirs import user_data_dir

from generation.errors import UserError

env = environ.Env()
PACKAGE = Path(__file__).resolve().parent

HOME = Path(env.str("UGLDSTUDY_HOME", "") or user_data_dir("ugldstudy", appauthor=False)).expanduser().resolve()


def _secret_key() -> str:
    path = HOME / "secret_key"
    try:
        HOME.mkdir(mode=0o700, parents=True, exist_ok=True)
        with FileLock(HOME / "secret_key.lock"):
            if not path.exists() or not path.stat().st_size:
                path.touch(mode=0o600)
                path.write_text(secrets.token_urlsafe(50))
            return path.read_text()
    except OSError as error:
        raise UserError(f"The data folder {HOME} cannot be used: {error.strerror}. Set UGLDSTUDY_HOME.") from None


SECRET_KEY = _secret_key()
DEBUG = env.bool("UGLDSTUDY_DEBUG", False)

PUBLIC_URL_GIVEN = bool(env.str("UGLDSTUDY_URL", ""))
PUBLIC_URL = (env.str("UGLDSTUDY_URL", "") or "http://127.0.0.1:8000").strip().rstrip("/")
_site = urlsplit(PUBLIC_URL)
if _site.scheme not in ("http", "https") or not _site.hostname or _site.path or _site.query:
    raise UserError(f'UGLDSTUDY_URL is "{PUBLIC_URL}". Give a scheme and a host only, as in https://study.example.org.')
ALLOWED_HOSTS = [f"[{_site.hostname}]" if ":" in _site.hostname else _site.hostname, "127.0.0.1", "localhost", "[::1]"]
CSRF_TRUSTED_ORIGINS = [PUBLIC_URL]
CSRF_FAILURE_VIEW = "ugldstudy.server.error_pages.csrf_failure"
SESSION_COOKIE_SECURE = CSRF_COOKIE_SECURE = SECURE_SSL_REDIRECT = _site.scheme == "https"
if _site.scheme == "https":  # a proxy in front ends TLS
    SECURE_PROXY_SSL_HEADER = ("HTTP_X_FORWARDED_PROTO", "https")
    AXES_CLIENT_IP_CALLABLE = "ugldstudy.accounts.passwords.address_behind_proxy"
    SECURE_REDIRECT_EXEMPT = [r"^health$"]
    SECURE_HSTS_SECONDS = 30 * 24 * 3600
    SECURE_HSTS_INCLUDE_SUBDOMAINS = SECURE_HSTS_PRELOAD = True

_database_url = env.str("DATABASE_URL", "")
if _database_url and not _database_url.startswith(("postgres://", "postgresql://", "sqlite://")):
    raise UserError("DATABASE_URL must begin with postgres://. Unset it to use the SQLite file in the data folder.")
_database: dict[str, Any] = (
    env.db_url_config(_database_url)
    if _database_url
    else {"ENGINE": "django.db.backends.sqlite3", "NAME": HOME / "db.sqlite3"}
)
if "sqlite" in _database["ENGINE"]:
    _pragmas = "PRAGMA journal_mode=WAL; PRAGMA secure_delete=ON"  # readers never wait; erased ids are overwritten
    # With IMMEDIATE, writers queue for the lock instead of failing when they come to write.
    _database["OPTIONS"] = {"transaction_mode": "IMMEDIATE", "timeout": 30, "init_command": _pragmas}
else:
    _database["OPTIONS"] = {"connect_timeout": 10} | _database.get("OPTIONS", {})
DATABASES = {"default": _database | {"CONN_MAX_AGE": 600, "CONN_HEALTH_CHECKS": True}}
DEFAULT_AUTO_FIELD = "django.db.models.BigAutoField"

CELERY_BROKER_URL = env.str("CELERY_BROKER_URL", "")
CELERY_BROKER_CONNECTION_MAX_RETRIES = None
CELERY_BROKER_CONNECTION_RETRY_ON_STARTUP = True
CELERY_WORKER_POOL = "solo"  # CUDA does not survive a fork, and one process owns one model
CELERY_WORKER_PREFETCH_MULTIPLIER = 1
CELERY_WORKER_HIJACK_ROOT_LOGGER = CELERY_WORKER_REDIRECT_STDOUTS = False
LEASE_SECONDS = env.float("UGLDSTUDY_LEASE_SECONDS", 30)
SWEEP_SECONDS = env.float("UGLDSTUDY_SWEEP_SECONDS", 10)

TASK_MODULES = [  # each registers kinds of task; see generation/tasks/kinds.py
    "generation.tasks.batches",
    "generation.tasks.trials",
    "generation.tasks.rewriting",
    "generation.tasks.model_checks",
    "annotation.design.texts",
    "annotation.analysis.looks",
    "annotation.rehearsal",
    "ugldstudy.studies.searches",
    "ugldstudy.studies.cleanup",
    "ugldstudy.exports.stored",
    "ugldstudy.exports.uploaded_ratings",
    "ugldstudy.dashboard.results.report",
    "ugldstudy.dashboard.publish.preflight",
    "ugldstudy.dashboard.texts.scores",
    "ugldstudy.dashboard.planning",
]
SCORING_MODEL = env.str("UGLDSTUDY_SCORING_MODEL", "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2")

PROLIFIC_TOKEN = env.str("UGLDSTUDY_PROLIFIC_TOKEN", "").strip()
PROLIFIC_URL = env.str("UGLDSTUDY_PROLIFIC_URL", "https://api.prolific.com/api/v1").rstrip("/")

INSTALLED_APPS = [
    "ugldstudy",
    "annotation",
    "generation",
    "axes",
    "django.contrib.admin",
    "django.contrib.auth",
    "django.contrib.contenttypes",
    "django.contrib.humanize",
    "django.contrib.messages",
    "django.contrib.sessions",
    "django.contrib.staticfiles",
]
MIDDLEWARE = [
    "django.middleware.security.SecurityMiddleware",
    "whitenoise.middleware.WhiteNoiseMiddleware",
    "ugldstudy.middleware.guard",
    "django.contrib.sessions.middleware.SessionMiddleware",
    "django.middleware.common.CommonMiddleware",
    "django.middleware.csrf.CsrfViewMiddleware",
    "django.contrib.auth.middleware.AuthenticationMiddleware",
    "django.contrib.messages.middleware.MessageMiddleware",
    "django.middleware.clickjacking.XFrameOptionsMiddleware",
    "axes.middleware.AxesMiddleware",
]
ROOT_URLCONF = "ugldstudy.urls"
TEMPLATES = [
    {
        "BACKEND": "django.template.backends.django.DjangoTemplates",
        # A checkout has the templates at its top; a wheel has them inside the package.
        "DIRS": [PACKAGE / "templates" if (PACKAGE / "templates").is_dir() else PACKAGE.parent / "templates"],
        "APP_DIRS": True,
        "OPTIONS": {
            "context_processors": [
                "django.template.context_processors.request",
                "django.contrib.auth.context_processors.auth",
                "django.contrib.messages.context_processors.messages",
            ]
        },
    }
]
STATIC_URL = "/static/"
WHITENOISE_USE_FINDERS = True  # so that nothing has to be collected
DATA_UPLOAD_MAX_MEMORY_SIZE = 10 * 2**20  # pasted text; files have their own limit
DATA_UPLOAD_MAX_NUMBER_FIELDS = 10_000
DATA_UPLOAD_MAX_NUMBER_FILES = 1_000
TIME_ZONE = "UTC"

LOGIN_URL = LOGOUT_REDIRECT_URL = "login"
LOGIN_REDIRECT_URL = "studies"
AUTHENTICATION_BACKENDS = ["axes.backends.AxesStandaloneBackend", "django.contrib.auth.backends.ModelBackend"]
AUTH_PASSWORD_VALIDATORS = [
    {"NAME": "django.contrib.auth.password_validation.MinimumLengthValidator", "OPTIONS": {"min_length": 10}},
    {"NAME": "django.contrib.auth.password_validation.CommonPasswordValidator"},
]
AXES_FAILURE_LIMIT = 5
AXES_COOLOFF_TIME = 0.25  # hours
AXES_RESET_COOL_OFF_ON_FAILURE_DURING_LOCKOUT = False
AXES_LOCKOUT_PARAMETERS = [["username", "ip_address"]]
AXES_LOCKOUT_TEMPLATE = "account/locked.html"
AXES_RESET_ON_SUCCESS = AXES_DISABLE_ACCESS_LOG = True
AXES_VERBOSE = False

LOGGING = {
    "version": 1,
    "disable_existing_loggers": False,
    "formatters": {
        "plain": {"()": "ugldstudy.server.logs.WithoutTokens", "fmt": "%(asctime)s %(levelname)s %(message)s"}
    },
    "handlers": {"stderr": {"class": "logging.StreamHandler", "formatter": "plain"}},
    "root": {"handlers": ["stderr"], "level": "WARNING"},
    "loggers": {"django": {"handlers": [], "level": "WARNING"}, "waitress.queue": {"level": "ERROR"}},
}
