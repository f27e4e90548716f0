"""Throwaway PostgreSQL, Redis and Mosquitto servers, each on a free loopback port with a folder of its own.

Use one as a context manager: it is up inside the block, and gone without trace after it.
"""

import os
import pwd
import random
import re
import shutil
import signal
import socket
import subprocess
import tempfile
import time
from collections import deque
from contextlib import suppress
from pathlib import Path

import psycopg
import redis

INSTALL = "apt-get install postgresql redis-server mosquitto, or brew install postgresql redis mosquitto"
#: Below the ports that the system gives to outgoing connections.
PORTS = range(20_000, 32_000)

_claims = deque()


def free_port():
    """A port that stays free while its server starts or restarts, however many tests run at once.

    Holding the UDP port of the same number tells other test processes that it is taken.
    """
    while len(_claims) > 64:
        _claims.popleft().close()
    for port in random.SystemRandom().sample(PORTS, 100):
        claim = socket.socket(type=socket.SOCK_DGRAM)
        try:
            claim.bind(("127.0.0.1", port))
            with socket.socket() as probe:
                probe.bind(("127.0.0.1", port))
        except OSError:
            claim.close()
        else:
            _claims.append(claim)
            return port
    raise OSError(f"No free port in {PORTS}")


def wait_for(condition, *, timeout_s=60):
    """Poll until `condition()` is truthy, and return its value. The timeout only ends a hang."""
    deadline, pause_s = time.monotonic() + timeout_s, 0.005
    while not (value := condition()):
        if time.monotonic() > deadline:
            raise TimeoutError(f"Still waiting for {condition.__qualname__} after {timeout_s} s")
        time.sleep(pause_s)
        pause_s = min(2 * pause_s, 0.05)
    return value


def have_ended(pids):
    """An orphan that has ended stays listed, as a zombie, where nothing collects it."""
    command = ["ps", "-o", "stat=", "-p", ",".join(map(str, pids))]
    states = subprocess.run(command, capture_output=True, text=True).stdout.split()
    return all(state.startswith("Z") for state in states)


def find_program(name):
    """Look on the PATH, and then where Debian keeps servers."""
    debian = sorted(Path("/usr/lib/postgresql").glob("*/bin"), key=lambda path: -float(path.parent.name))
    return shutil.which(name, path=os.pathsep.join([*os.get_exec_path(), *map(str, debian), "/usr/sbin"]))


class Process:
    """A program and its children, to be stopped, killed, frozen and started again."""

    programs = ()
    stop_signal = signal.SIGTERM
    spawn = subprocess.Popen

    def __init__(self):
        self.folder = Path(tempfile.mkdtemp(prefix=f"cutcard-{type(self).__name__.lower()}-"))
        self.popen_options = {"cwd": self.folder}
        self.popen = None

    @classmethod
    def missing(cls):
        return [name for name in cls.programs if not find_program(name)]

    def command(self):
        raise NotImplementedError

    def ready(self):
        return True

    @property
    def running(self):
        return self.popen is not None and self.popen.poll() is None

    @property
    def log(self):
        return (self.folder / "log").read_text()

    def launch(self):
        with (self.folder / "log").open("a") as log, open(os.devnull) as nothing:
            self.popen = self.spawn(
                [str(word) for word in self.command()],
                stdin=nothing,
                stdout=log,
                stderr=log,
                start_new_session=True,
                **self.popen_options,
            )

    def wait_until_ready(self):
        wait_for(lambda: not self.running or self.ready())
        if not self.running:
            raise RuntimeError(f"{type(self).__name__} did not start:\n{self.log}")

    def start(self):
        self.launch()
        self.wait_until_ready()

    def stop(self):
        """Ask it to stop, wait until it has, and return its exit status."""
        self.thaw()
        self.popen.send_signal(self.stop_signal)
        try:
            return self.popen.wait(timeout=60)
        finally:
            self.kill()

    def restart(self):
        self.stop()
        self.start()

    def kill(self):
        if self.running:
            self.freeze()  # so that it cannot replace a child meanwhile
            self.signal_all(signal.SIGKILL)
            self.popen.wait()

    def freeze(self):
        self.signal_all(signal.SIGSTOP)

    def thaw(self):
        self.signal_all(signal.SIGCONT)

    def signal_all(self, number):
        """Signal its process group, and its children too: PostgreSQL's each leave the group."""
        if not self.running:
            return
        for pid in [-self.popen.pid, *self.children()]:
            with suppress(ProcessLookupError):
                os.kill(pid, number)

    def children(self):
        listing = subprocess.run(["pgrep", "-P", str(self.popen.pid)], capture_output=True, text=True)
        return [int(pid) for pid in listing.stdout.split()]

    def close(self):
        self.kill()
        shutil.rmtree(self.folder, ignore_errors=True)

    def __enter__(self):
        try:
            self.start()
        except BaseException:
            self.close()
            raise
        return self

    def __exit__(self, *exception):
        self.close()


class Server(Process):
    def __init__(self, *, port=None):
        super().__init__()
        self.port = port or free_port()

    def ready(self):
        with socket.socket() as probe:
            return probe.connect_ex(("127.0.0.1", self.port)) == 0

    def drop_root(self):
        """Run as nobody where the tests run as root, which some servers refuse to be."""
        if os.geteuid() == 0:
            nobody = pwd.getpwnam("nobody")
            os.chown(self.folder, nobody.pw_uid, nobody.pw_gid)
            self.popen_options |= {"user": nobody.pw_uid, "group": nobody.pw_gid, "extra_groups": []}


class Postgres(Server):
    programs = ("initdb", "postgres")
    stop_signal = signal.SIGINT  # SIGTERM would wait for every client to leave

    def __init__(self, *, fsync=False, port=None, copy_of=None, **parameters):
        """`copy_of` is a stopped server's data folder, to start from in place of an empty one."""
        super().__init__(port=port)
        self.drop_root()
        self.parameters = {
            "port": self.port,
            "listen_addresses": "127.0.0.1",
            "unix_socket_directories": "",
            "max_connections": 200,
            "dynamic_shared_memory_type": "mmap",  # in its folder, so that a kill leaves nothing behind
            "fsync": "on" if fsync else "off",
            **parameters,
        }
        if copy_of:
            subprocess.run(["cp", "-Rp", copy_of, self.folder / "data"], check=True)
            return
        options = ["--username=cutcard", "--auth=trust", "--encoding=UTF8", "--locale=C", "--no-sync"]
        initdb = [find_program("initdb"), *options, "data"]
        subprocess.run(initdb, check=True, stdout=subprocess.DEVNULL, **self.popen_options)

    def command(self):
        options = [f"--{name}={value}" for name, value in self.parameters.items()]
        return [find_program("postgres"), "-D", "data", *options]

    def url(self, database="postgres"):
        return f"postgres://cutcard@127.0.0.1:{self.port}/{database}"

    def ready(self):
        with suppress(psycopg.OperationalError), psycopg.connect(self.url(), connect_timeout=2):
            return True
        return False

    def create_database(self, name, *, template="template1"):
        """Make a database, empty or as a copy of another, and return its URL."""
        with psycopg.connect(self.url(), autocommit=True) as connection:
            connection.execute(f'CREATE DATABASE "{name}" TEMPLATE "{template}"')
        return self.url(name)

    def drop_database(self, name):
        with psycopg.connect(self.url(), autocommit=True) as connection:
            connection.execute(f'DROP DATABASE IF EXISTS "{name}" WITH (FORCE)')

    def close(self):
        if self.running:
            self.stop()  # which frees its shared memory
        super().close()


class Redis(Server):
    programs = ("redis-server",)

    def __init__(self, *options, port=None):
        """`options` are further arguments for the server."""
        super().__init__(port=port)
        self.options = options

    def command(self):
        address = ["--bind", "127.0.0.1", "--port", self.port]
        return [find_program("redis-server"), *address, "--save", "", *self.options]

    def url(self, database=0):
        return f"redis://127.0.0.1:{self.port}/{database}"

    def flush(self):
        with redis.Redis.from_url(self.url()) as client:
            client.flushall()


class Mosquitto(Server):
    """Set up as `docker/mosquitto.conf` has it, but for its address, its folder and who may connect."""

    programs = ("mosquitto",)

    def __init__(self, access="allow_anonymous true"):
        super().__init__()
        self.drop_root()
        shipped = (Path(__file__).parents[2] / "docker/mosquitto.conf").read_text()
        shipped = re.sub(
            r"(?m)^(listener|persistence_location|allow_anonymous|password_file) .*", "", shipped
        )
        own = [f"listener {self.port} 127.0.0.1", f"persistence_location {self.folder}/", "log_type all"]
        (self.folder / "mosquitto.conf").write_text("\n".join([shipped, *own, access, ""]))

    def command(self):
        return [find_program("mosquitto"), "-c", "mosquitto.conf"]

    def url(self):
        return f"mqtt://127.0.0.1:{self.port}"

    def freeze_once_saved(self):
        """Freeze the broker when all that it has acked is on disk. It acks before it saves."""

        def frozen_and_saved():
            self.thaw()
            time.sleep(0.05)
            self.freeze()
            unsaved = self.log.rpartition("Saving in-memory database")[2]
            saving = (self.folder / "mosquitto.db.new").exists()
            return not (saving or re.search("Received (PUBLISH|SUBSCRIBE)", unsaved))

        wait_for(frozen_and_saved)
