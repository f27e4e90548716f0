"""Running an installation: its processes, backups, retention, logs and metrics."""
