import os

import environ

SECRET_KEY = "for-benchmarks-only"
ALLOWED_HOSTS = ["localhost", "127.0.0.1"]
ROOT_URLCONF = "benchmarks.baselines.views"
DEFAULT_AUTO_FIELD = "django.db.models.BigAutoField"
INSTALLED_APPS = [
    "django.contrib.auth",
    "django.contrib.contenttypes",
    "rest_framework.authtoken",
    "benchmarks.baselines",
    *os.environ.get("BASELINE_APPS", "").split(),
]
MIDDLEWARE = ["django.middleware.common.CommonMiddleware"]
REST_FRAMEWORK = {"DEFAULT_RENDERER_CLASSES": ["rest_framework.renderers.JSONRenderer"]}

DATABASES = {"default": environ.Env.db_url_config(os.environ["DATABASE_URL"])}
if os.environ.get("BASELINE_WEB"):
    DATABASES["default"]["OPTIONS"] = {"pool": {"min_size": 4, "max_size": 20}}
else:
    DATABASES["default"]["CONN_MAX_AGE"] = None

CELERY_BROKER_URL = os.environ["REDIS_URL"]
CELERY_TASK_IGNORE_RESULT = True
CELERY_DB_REUSE_MAX = 10_000
REDIS = {"address": os.environ["REDIS_URL"], "socket_timeout": 60, "max_connections": 1000}
CHANNEL_LAYERS = {
    "default": {
        "BACKEND": "channels_redis.core.RedisChannelLayer",
        "CONFIG": {"hosts": [REDIS], "capacity": 100_000},  # past its capacity it would drop messages
    }
}
