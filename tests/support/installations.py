"""Real Cutcard processes, on data of their own."""

import os
import signal
import subprocess
import sys
import tempfile
from contextlib import ExitStack, suppress
from pathlib import Path

import httpx

from tests.support.forks import Fork
from tests.support.servers import Process, free_port

CUTCARD = [sys.executable, "-m", "cutcard"]
NOT_INHERITED = ("CUTCARD_ROLE", "DATABASE_URL", "DJANGO_SETTINGS_MODULE", "REDIS_URL", "SECRET_KEY")


class Cutcard(Process):
    """A long-running `cutcard` command."""

    def __init__(self, env, *arguments):
        super().__init__()
        self.arguments = arguments
        self.popen_options["env"] = env

    def command(self):
        return [*CUTCARD, *self.arguments]


class Web(Cutcard):
    """`cutcard serve` or `cutcard demo`."""

    def __init__(self, env, *arguments):
        port = free_port()
        super().__init__(env, *arguments, "--port", port)
        self.url = f"http://127.0.0.1:{port}"
        self.ws_url = f"ws://127.0.0.1:{port}"
        self.http = httpx.Client(base_url=self.url, timeout=30, trust_env=False)

    def ready(self):
        return self.answers("/healthz")

    def reaches_services(self):
        return self.answers("/readyz")

    def answers(self, path):
        with suppress(httpx.TransportError):
            return self.http.get(path).is_success
        return False

    def close(self):
        self.http.close()
        super().close()


class Installation(ExitStack):
    """A home and an environment. Whatever is started in it ends with its `with` block."""

    spawn = subprocess.Popen

    def __init__(self, **variables):
        super().__init__()
        self.home = self.enter_context(tempfile.TemporaryDirectory(prefix="cutcard-home-"))
        inherited = {name: value for name, value in os.environ.items() if name not in NOT_INHERITED}
        self.env = {**inherited, "CUTCARD_HOME": self.home, **variables}

    def run(self, *arguments, stdin="", **variables):
        """Run `cutcard ...` to its end, and return the CompletedProcess."""
        command = [*CUTCARD, *map(str, arguments)]
        with tempfile.TemporaryDirectory() as folder:
            given, out, err = (Path(folder, name) for name in ("stdin", "stdout", "stderr"))
            given.write_text(stdin)
            with given.open() as stdin, out.open("w") as stdout, err.open("w") as stderr:
                streams = {"stdin": stdin, "stdout": stdout, "stderr": stderr}
                process = self.spawn(
                    command, env=self.env | variables, cwd=self.home, start_new_session=True, **streams
                )
            try:
                return subprocess.CompletedProcess(command, process.wait(), out.read_text(), err.read_text())
            finally:
                process.send_signal(signal.SIGKILL)  # if the test ran out of time

    def cutcard(self, *arguments):
        """Run `cutcard ...`, which must succeed, and return what it printed."""
        result = self.run(*arguments)
        assert result.returncode == 0, result.stdout + result.stderr
        return result.stdout.strip()

    def python(self, code):
        """Run Python with the apps loaded, and return what it printed."""
        return self.cutcard("shell", "--no-imports", "--command", code)

    def staff_session(self, role, name=None):
        """Add a member of staff, and return the `sessionid` of their finished sign-in."""
        return self.python(
            "from django.contrib.auth.models import Group, User\n"
            "from django.test import Client\n"
            "from django_otp import DEVICE_ID_SESSION_KEY\n"
            f"user = User.objects.create_user({name or role.lower().replace(' ', '-')!r},"
            f" is_staff=True, is_superuser={role == 'superuser'})\n"
            f"user.groups.set(Group.objects.filter(name={role!r}))\n"
            "client = Client(); client.force_login(user); session = client.session\n"
            "session[DEVICE_ID_SESSION_KEY] = user.totpdevice_set.create().persistent_id\n"
            "session.save(); print(session.session_key)"
        )

    def start(self, *arguments):
        """Start a long-running `cutcard ...`."""
        kind = Web if arguments[0] in ("serve", "demo") else Cutcard
        process = kind(self.env, *arguments)
        process.spawn = self.spawn
        return self.enter_context(process)


class QuickInstallation(Installation):
    """For tests, which time nothing. Its processes are forks, which start in half the time."""

    spawn = Fork

    def __init__(self, **variables):
        super().__init__(**variables)
        self.add_to_python_path(Path(__file__).with_name("as_in_production"))

    def add_to_python_path(self, folder):
        self.env["PYTHONPATH"] = os.pathsep.join(filter(None, [self.env.get("PYTHONPATH"), str(folder)]))


class Embedded(QuickInstallation):
    """`cutcard serve`, with no services."""

    def __enter__(self):
        with ExitStack() as on_failure:
            on_failure.push(self)
            self.web = self.start("serve")
            on_failure.pop_all()
        return self


class Deployment(QuickInstallation):
    """A web server, a worker and beat, on the given PostgreSQL and Redis servers."""

    def __init__(self, postgres, redis, *, template=None, **variables):
        """`template` names a migrated database to copy. Without one, a new database is migrated."""
        self.postgres, self.redis, self.template = postgres, redis, template
        name = f"cutcard_{os.urandom(4).hex()}"
        super().__init__(
            DATABASE_URL=postgres.create_database(name, template=template or "template1"),
            REDIS_URL=redis.url(),
            SECRET_KEY=os.urandom(32).hex(),
            **variables,
        )

    def __enter__(self):
        with ExitStack() as on_failure:
            on_failure.push(self)
            if not self.template:
                self.cutcard("migrate")
            self.worker = self.start("worker", "--concurrency", 2)
            self.beat = self.start("beat")
            self.web = self.start("serve")
            on_failure.pop_all()
        return self
