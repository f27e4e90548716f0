import re
import sys
from pathlib import Path

import pytest

from tests.support import manual
from tests.support.servers import Process, free_port

#: The second page goes on in the terminal of the first. Each has a program, saved under this name.
PAGES = {"client-guide.md": "client.py", "operators.md": "reconcile.py"}


class Reader(Process):
    """Saves the pages' programs, and types their commands into one shell."""

    programs = ("bash", "curl", "jq")

    def __init__(self, env):
        super().__init__()
        self.popen_options["env"] = env

    def command(self):
        # The trap ends the studio, should a command fail before the guide has done so.
        script = ["trap 'kill $(jobs -p) 2>/dev/null || true' EXIT"]
        for page, name in PAGES.items():
            (self.folder / name).write_text(manual.program(page))
            script += [f"echo == {page}", *manual.blocks(page, "sh")]
        return ["bash", "-euo", "pipefail", "-c", "\n".join(script)]


def test_the_guides_commands_run_as_written(embedded):
    if missing := Reader.missing():
        pytest.skip(f"Not found. To install: sudo apt-get install {' '.join(missing)}")
    path = f"{Path(sys.executable).parent}:{embedded.env['PATH']}"
    env = {"URL": embedded.web.url, "WALLET_PORT": str(free_port()), "PATH": path, "no_proxy": "127.0.0.1"}

    with Reader(embedded.env | env) as reader:
        assert reader.popen.wait() == 0, reader.log
        printed, _, as_the_operator = reader.log.partition("== operators.md")

    assert re.search(r"player: (won, 1000|lost, 0|push, 500) returned", printed), printed
    assert [printed.count(f'"cause":"{cause}"') for cause in ("deposit", "stake", "withdrawal")] == [1, 2, 1]
    assert as_the_operator.count('"settled_at":') == 4, as_the_operator
    assert '"key":"cash-out-1"' in as_the_operator
    assert re.search(rf"{embedded.web.url}/play/\?site=\S+#token=pl_\S+&table=B1", as_the_operator)
    assert "agrees with the summary" in as_the_operator
    assert "0 failed, 0 not run.\nThe balance is 5000, as it was found." in as_the_operator
    assert '{"external_id":"tess","balance":5000}' in as_the_operator
