"""Reads the environment, and decides how this process runs."""

import os
import re
import secrets
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any

import environ
from django.core.exceptions import ImproperlyConfigured

# A variable that is set but empty, as Compose leaves an optional one, counts as unset.
env = environ.Env()
env.ENVIRON = {name: value for name, value in os.environ.items() if value}


def listed(name: str) -> list[str]:
    return os.environ.get(name, "").replace(",", " ").split()


def matching(name: str, default: str, pattern: str, rule: str) -> str:
    value: str = env.str(name, default).strip().lower()
    if not re.fullmatch(pattern, value):
        raise ImproperlyConfigured(f"{name} must be {rule}, not {value!r}.")
    return value


def parsed(name: str, parse: Callable[[str], Any], scheme: str, example: str) -> Any:
    """Parse the URL in an environment variable.

    The parser's own error is hidden, because it would quote part of a password.
    """
    url: str = env.str(name)
    with suppress(ValueError):
        if re.match(f"({scheme})://", url):
            return parse(url)
    raise ImproperlyConfigured(f"{name} must look like {example}, with any password percent-encoded.")


# How this process runs. The command line chooses the role: see cutcard.cli.

ROLE = env.str("CUTCARD_ROLE", "command")
DEMO = ROLE == "demo"
STANDALONE = ROLE == "standalone"

DATABASE_URL = "" if DEMO or STANDALONE else env.str("DATABASE_URL", "")
REDIS_URL = "" if DEMO or STANDALONE else env.str("REDIS_URL", "")
EMBEDDED = not REDIS_URL

CUTCARD_HOME = Path(env.str("CUTCARD_HOME", "~/.cutcard")).expanduser().absolute()
if DEMO:
    CUTCARD_HOME /= "demo"
SECRET_KEY_FILE = CUTCARD_HOME / "secret-key"

if STANDALONE:
    SECRET_KEY = secrets.token_urlsafe(50)
elif "SECRET_KEY" in env:
    SECRET_KEY = env.ENVIRON["SECRET_KEY"]  # env.str would read a leading $ as another variable's name
elif DATABASE_URL or REDIS_URL:
    raise ImproperlyConfigured(
        "SECRET_KEY must be set when DATABASE_URL or REDIS_URL is. Make one with: openssl rand -hex 32"
    )
else:
    SECRET_KEY = SECRET_KEY_FILE.read_text() if SECRET_KEY_FILE.exists() else ""
