"""Starts `python -m ...` as a fork of a server that has imported the libraries, which is most of a start.

The server imports nothing of Cutcard's and has no settings. So a fork reads its own environment, and is a
process like any other, with its own id, session, signals and exit status. This file is also the server.
"""

import atexit
import gc
import json
import os
import runpy
import signal
import socket
import subprocess
import sys
from contextlib import suppress
from functools import cache
from importlib import import_module

#: One that is left out costs only time. One that reads Django's settings on import stops the server.
LIBRARIES = """
    celery.app.amqp celery.apps.worker celery.beat celery.concurrency.prefork celery.worker.consumer
    channels.generic.websocket cryptography.fernet django.contrib.admin django.core.handlers.asgi
    django.core.management.commands.migrate django.db.backends.postgresql.base django.test django_stubs_ext
    environ httpx iso4217 jwt kombu.transport.redis msgspec paho.mqtt.client prometheus_client
    psycopg_pool redis.asyncio rest_framework.serializers segno servestatic.middleware uvicorn
    uvicorn.protocols.http.h11_impl uvicorn.protocols.websockets.auto
"""
NUMBER_SIZE = 10


class Fork:
    """As much of `subprocess.Popen` as the tests use. The streams are open files."""

    def __init__(self, command, *, env, cwd, stdin, stdout, stderr, start_new_session):
        assert (command[:2], start_new_session) == ([sys.executable, "-m"], True)
        self.channel, far_end = socket.socketpair()
        with far_end:
            files = [file.fileno() for file in (far_end, stdin, stdout, stderr)]
            socket.send_fds(_server(env["PYTHONPATH"]), [b"!"], files)
        self.channel.sendall(json.dumps([command[2:], env, str(cwd)]).encode() + b"\n")
        self.pid, self.returncode = int(self.channel.recv(NUMBER_SIZE)), None

    def wait(self, timeout=None):
        if self.returncode is None:
            self.channel.settimeout(timeout)
            self.returncode = int(self.channel.recv(NUMBER_SIZE))
            self.channel.close()
        return self.returncode

    def poll(self):
        with suppress(BlockingIOError):
            return self.wait(timeout=0)
        return None

    def send_signal(self, number):
        if self.poll() is None:
            with suppress(ProcessLookupError):
                os.kill(self.pid, number)


@cache
def _server(python_path):
    """A socket to a new server, which ends when this process does."""
    env = os.environ | {"PYTHONPATH": python_path, "DJANGO_SETTINGS_MODULE": ""}
    requests, far_end = socket.socketpair()
    with far_end:
        server = subprocess.Popen(
            [sys.executable, "-P", __file__], stdin=far_end, env=env, start_new_session=True
        )
    atexit.register(lambda: (requests.close(), server.wait()))
    return requests


def _serve():
    """Fork for each request. Only the forks return, each with its request's files."""
    gc.disable()
    for name in LIBRARIES.split():
        import_module(name)
    gc.freeze()
    gc.enable()
    signal.signal(signal.SIGCHLD, _reap)
    with socket.socket(fileno=os.dup(0)) as requests:
        while files := socket.recv_fds(requests, 1, 4)[1]:
            if os.fork() == 0:
                signal.signal(signal.SIGCHLD, signal.SIG_DFL)
                return files
            for file in files:
                os.close(file)
    os._exit(0)


def _reap(*_):
    with suppress(ChildProcessError):
        while os.waitpid(-1, os.WNOHANG)[0]:
            pass


def _run(channel, *streams):
    """Run the program in a further fork, because only its parent can learn its exit status."""
    for number, stream in enumerate(streams):
        os.dup2(stream, number)
        os.close(stream)
    with socket.socket(fileno=channel) as caller, caller.makefile() as request:
        sys.argv, env, cwd = json.loads(request.readline())
        if pid := os.fork():
            status = os.waitstatus_to_exitcode(os.waitpid(pid, 0)[1])
            with suppress(BrokenPipeError):
                caller.sendall(b"%*d" % (NUMBER_SIZE, status))
            os._exit(0)
        os.setsid()
        caller.sendall(b"%*d" % (NUMBER_SIZE, os.getpid()))
    os.chdir(cwd)
    os.environ.clear()
    os.environ.update(env)
    atexit.register(gc.freeze)  # or Python would go through every object on its way out
    runpy.run_module(sys.argv[0], run_name="__main__", alter_sys=True)


if __name__ == "__main__":
    _run(*_serve())
