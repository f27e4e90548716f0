"""The keys that encrypt stored secrets: see docs/security.md."""

from pathlib import Path

from cutcard.settings.environment import CUTCARD_HOME, DATABASE_URL, DEMO, env, listed

ENCRYPTION_KEYS = [] if DEMO else listed("ENCRYPTION_KEYS")

ENCRYPTION_KEYS_FILE: Path | None
if "ENCRYPTION_KEYS_FILE" in env and not DEMO:
    ENCRYPTION_KEYS_FILE = Path(env.ENVIRON["ENCRYPTION_KEYS_FILE"]).expanduser().absolute()
else:
    # With a database server, the processes need not share a home, and a container's does not last.
    ENCRYPTION_KEYS_FILE = None if DATABASE_URL else CUTCARD_HOME / "encryption-keys"
