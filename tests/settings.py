"""The real settings, on a scratch data folder. UGLDSTUDY_TEST_POSTGRES=1 swaps the database."""

import atexit
import os
import shutil
import tempfile

os.environ["UGLDSTUDY_HOME"] = tempfile.mkdtemp(prefix="ugldstudy-tests-")
atexit.register(shutil.rmtree, os.environ["UGLDSTUDY_HOME"], ignore_errors=True)
for name in ("DATABASE_URL", "CELERY_BROKER_URL", "UGLDSTUDY_URL", "UGLDSTUDY_PROLIFIC_TOKEN", "UGLDSTUDY_DEBUG"):
    os.environ.pop(name, None)

os.environ["UGLDSTUDY_SCORING_MODEL"] = ""  # a test that needs one names it in its study

from ugldstudy.settings import *  # noqa: E402, F403
from ugldstudy.settings import DATABASES, HOME  # noqa: E402

DATABASES["default"]["TEST"] = {"NAME": str(HOME / "test.sqlite3")}  # a file, which threads can share
DATABASES["default"]["OPTIONS"]["init_command"] += "; PRAGMA synchronous=OFF"
if os.environ.get("UGLDSTUDY_TEST_POSTGRES"):
    DATABASES["default"] = {"ENGINE": "django.db.backends.postgresql", "NAME": "postgres", "USER": "postgres"}
PASSWORD_HASHERS = ["django.contrib.auth.hashers.MD5PasswordHasher"]
WHITENOISE_AUTOREFRESH = True  # or each new client would list every static file
