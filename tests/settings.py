from cutcard.settings import *  # noqa: F403
from cutcard.settings import DATABASE_URL, DATABASES

RING_WORKERS = False  # tests drain by hand
RATE_LIMITS = {"player": 0, "operator": 0, "source": 0}  # a test plays hours in a second
PASSWORD_HASHERS = ["django.contrib.auth.hashers.MD5PasswordHasher"]
# Or every new test client would index all the static files.
SERVESTATIC_USE_FINDERS = SERVESTATIC_USE_STATIC_ROOT = False

DATABASES["default"]["CONN_MAX_AGE"] = 0
if not DATABASE_URL:
    # Unsynced, because it is thrown away.
    DATABASES["default"]["OPTIONS"]["init_command"] += "; PRAGMA synchronous=OFF"
