import re
import sys
from pathlib import Path

import pytest

from tests.support.servers import Process

GUIDE = Path(__file__).parents[2] / "docs/client-guide.md"


class Reader(Process):
    """Saves the guide's program, and types its commands into one shell."""

    programs = ("bash", "curl", "jq")

    def __init__(self, env):
        super().__init__()
        self.popen_options["env"] = env

    def command(self):
        [program] = blocks("python")
        (self.folder / "client.py").write_text(program)
        # The trap ends the studio, should a command fail before the guide has done so.
        script = ["trap 'kill $(jobs -p) 2>/dev/null || true' EXIT", *blocks("sh")]
        return ["bash", "-euo", "pipefail", "-c", "\n".join(script)]


def blocks(language):
    return re.findall(rf"(?ms)^```{language}\n(.*?)^```", GUIDE.read_text())


def test_the_guides_commands_run_as_written(embedded):
    if missing := Reader.missing():
        pytest.skip(f"Not found. To install: sudo apt-get install {' '.join(missing)}")
    path = f"{Path(sys.executable).parent}:{embedded.env['PATH']}"

    with Reader(embedded.env | {"URL": embedded.web.url, "PATH": path, "no_proxy": "127.0.0.1"}) as reader:
        assert reader.popen.wait() == 0, reader.log
        printed = reader.log

    assert re.search(r"player: (won, 1000|lost, 0|push, 500) returned", printed), printed
    assert [printed.count(f'"cause":"{cause}"') for cause in ("deposit", "stake", "withdrawal")] == [1, 2, 1]
