"""Fails a test outside tests/system that starts a process, which is what makes a test slow."""

from contextlib import ExitStack, contextmanager

import pytest

#: The events that Python gives an audit hook as a process starts.
STARTS = {"subprocess.Popen", "os.fork", "os.forkpty", "os.posix_spawn", "os.spawn", "os.system"}

_allowed = [True]


@contextmanager
def processes(*, allowed):
    _allowed.append(allowed)
    try:
        yield
    finally:
        _allowed.pop()


@contextmanager
def exempt(make_server):
    """Start and stop a server that many tests share, whichever test happens to be running."""
    stack = ExitStack()
    with processes(allowed=True):
        server = stack.enter_context(make_server())
    try:
        yield server
    finally:
        with processes(allowed=True):
            stack.close()


def check(event, arguments):
    if event in STARTS and not _allowed[-1]:
        pytest.fail("This test starts a process, so it belongs in tests/system.")
