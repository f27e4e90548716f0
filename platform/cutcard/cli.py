"""The `cutcard` command: it sets up only what a subcommand needs, and then runs Django's command line."""

import argparse
import gc
import os
import sys
from contextlib import nullcontext
from importlib.metadata import version

import django
from django.conf import settings
from django.core.exceptions import ImproperlyConfigured
from django.core.management import execute_from_command_line, get_commands, load_command_class
from django.db import DatabaseError, NotSupportedError, OperationalError, ProgrammingError
from psycopg.errors import UndefinedTable

from common.outages import TimedOut, first_line
from common.replica import ReplicaUnavailable
from common.time_limits import time_limit
from cutcard.ops import home_folder
from cutcard.ops.postgres import requirements

STANDALONE = {
    "odds",
    "blackjack",
    "simulate",
    "checkwallet",
    "referencewallet",
    "makemigrations",
    "spectacular",
    "help",
    "version",
}
OWN_APPS = ("cutcard", "settlement", "rounds", "tables")
LEAVE_UNMIGRATED = {"backup", "restore", "check", "migrate", "showmigrations", "sqlmigrate"}
CHECK_POSTGRES = {"migrate", "mqtt", "restore", "serve", "worker"}


def main() -> None:
    command, *arguments = sys.argv[1:] or ["help"]
    os.environ["DJANGO_SETTINGS_MODULE"] = "cutcard.settings"
    os.environ["CUTCARD_ROLE"] = role(command, arguments)
    try:
        prepare(command)
        if command in ("version", "--version"):
            print(version("cutcard"))
        elif command in ("help", "--help", "-h") and not arguments:
            print(overview())
        else:
            with time_limit(seconds=None) if command == "migrate" else nullcontext():
                execute_from_command_line(["cutcard", command, *arguments])
    except KeyboardInterrupt:
        sys.exit(130)
    except BrokenPipeError:
        # The reader, such as `head`, has closed the pipe. Python would fail again on flushing at exit.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        sys.exit(141)
    except Exception as error:
        if "--traceback" in arguments or not (reason := explain(error)):
            raise
        sys.exit(f"cutcard: {reason}")


def role(command: str, arguments: list[str]) -> str:
    """Return the CUTCARD_ROLE that a command runs with.

    A standalone command gets a private in-memory database and no broker, whatever the environment says.
    """
    if command in STANDALONE or command.startswith("-") or {"-h", "--help"} & set(arguments):
        return "standalone"
    if command == "check" and names_a_file(arguments):
        return "standalone"
    return {"demo": "demo", "serve": "web"}.get(command, "command")


def names_a_file(arguments: list[str]) -> bool:
    """Tell whether this is `check FILE`, which reads an event log, and not Django's own `check`."""
    parser = argparse.ArgumentParser(prog="cutcard check", add_help=False, allow_abbrev=False)
    parser.add_argument("--set", "--tag", "-t", "--database", "--fail-level", "--verbosity", "-v")
    parser.add_argument("--settings", "--pythonpath")
    parser.add_argument("file", nargs="?")
    return parser.parse_known_args(arguments)[0].file is not None


def prepare(command: str) -> None:
    load_apps()
    if settings.STANDALONE or command not in get_commands():
        return
    if settings.DEMO:
        for name in filter(os.environ.get, ("DATABASE_URL", "REDIS_URL")):
            print(f"The demo does not use {name}: it keeps to {settings.CUTCARD_HOME}.", file=sys.stderr)
    if not os.environ.get("SECRET_KEY"):
        settings.SECRET_KEY = home_folder.secret_key()
    if not settings.DATABASE_URL and command not in LEAVE_UNMIGRATED:
        home_folder.migrate()
    if settings.DATABASE_URL and command in CHECK_POSTGRES:
        requirements.check()


def load_apps() -> None:
    """Set Django up without the garbage collector, which would take a third of the time and free nothing."""
    gc.disable()
    django.setup()
    gc.freeze()
    gc.enable()


def overview() -> str:
    """Return the help text that lists Cutcard's own commands.

    Django's list mixes them with its own commands, and has no descriptions.
    """
    own = {name: load_command_class(app, name) for name, app in get_commands().items() if app in OWN_APPS}
    lines = [f"  {name:19}{own[name].help.partition('. ')[0].rstrip('.')}" for name in sorted(own)]
    more = "Django's commands work too, such as migrate and createsuperuser: see `cutcard help --commands`."
    return "\n".join(["Usage: cutcard COMMAND [--help]", "", *lines, "", more])


def explain(error: Exception) -> str | None:
    """Return a one-line message for an error in the environment. A bug gets None, and keeps its traceback."""
    match error:
        case ProgrammingError(__cause__=UndefinedTable()):
            return "the database is not set up: run `cutcard migrate`."
        case TimedOut():
            return f"the database gave up: {first_line(error)}"
        case ReplicaUnavailable():
            return f"{error} To read the primary, add --primary."
        case OperationalError():
            return f"the database is unavailable: {first_line(error)}"
        case DatabaseError() if type(error) is DatabaseError:
            return f"the database failed: {first_line(error)}"
        case ImproperlyConfigured() | NotSupportedError() | OSError():
            return first_line(error)
    return None
