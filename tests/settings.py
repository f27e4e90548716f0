from cutcard.settings import *  # noqa: F403
from cutcard.settings import DATABASE_URL, DATABASES, MIDDLEWARE

RING_WORKERS = False  # tests drain by hand
RATE_LIMITS = {"player": 0, "operator": 0, "source": 0, "anonymous": 0}  # a test plays hours in a second
PASSWORD_HASHERS = ["django.contrib.auth.hashers.MD5PasswordHasher"]
# It indexes the static files for every test client, and starts an event loop for every request.
MIDDLEWARE = [name for name in MIDDLEWARE if not name.startswith("servestatic.")]

DATABASES["default"]["CONN_MAX_AGE"] = 0
if not DATABASE_URL:
    # Unsynced, because it is thrown away.
    DATABASES["default"]["OPTIONS"]["init_command"] += "; PRAGMA synchronous=OFF"
