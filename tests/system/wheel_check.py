"""`make wheel-check`: what a user installs must run from any folder, with its templates and static files."""

import re
import subprocess
import tempfile
import venv
import zipfile
from pathlib import Path

from tests.support.installations import Installation, Web
from tests.support.servers import wait_for

ROOT = Path(__file__).resolve().parents[2]
SHIPPED = {"platform/cutcard": "cutcard", "templates": "cutcard/templates"} | {
    app: app for app in ("settlement", "rounds", "tables", "common")
}


def pip(folder, *arguments):
    subprocess.run(
        [folder / "venv/bin/pip", "--quiet", "--disable-pip-version-check", *arguments], check=True
    )


def install_wheel(folder):
    venv.create(folder / "venv", with_pip=True)
    pip(folder, "wheel", "--no-deps", "--wheel-dir", folder, ROOT)
    (wheel,) = folder.glob("*.whl")
    pip(folder, "install", "--no-compile", "--constraint", ROOT / "constraints.txt", wheel)
    return wheel


def install_from_git(folder):
    """The last commit, in place of the wheel. It catches a file that was never added."""
    pip(folder, "install", "--force-reinstall", "--no-deps", f"git+{ROOT.as_uri()}")


def check_contents(wheel):
    expected = {
        f"{target}/{path.relative_to(ROOT / source)}"
        for source, target in SHIPPED.items()
        for path in (ROOT / source).rglob("*")
        if path.is_file() and "__pycache__" not in path.parts and not path.name.startswith(".")
    }
    missing = expected - set(zipfile.ZipFile(wheel).namelist())
    assert not missing, f"The wheel lacks {sorted(missing)}"


def check_demo(program, env):
    class InstalledDemo(Web):
        def command(self):
            return [program, *self.arguments]

    with InstalledDemo(env, "demo") as demo:
        for page in ("/", "/admin/login/", "/api/v1/docs", "/play/"):
            html = demo.http.get(page, follow_redirects=True).raise_for_status().text
            assets = re.findall(r'"(/static/[^"]+)"', html)
            assert assets, f"{page} links to no static file"
            for asset in assets:
                demo.http.get(asset).raise_for_status()
        assert "\\u5927\\u8def" in demo.http.get("/play/words.js?language=zh-hans").text  # 大路, the big road
        wait_for(lambda: "Cutcard is dealing" in demo.log)
        assert demo.stop() == 0, demo.log


if __name__ == "__main__":
    with tempfile.TemporaryDirectory(prefix="cutcard-wheel-") as name, Installation(PYTHONPATH="") as home:
        folder = Path(name)
        print("Building a wheel and installing it...", flush=True)
        check_contents(install_wheel(folder))
        check_demo(folder / "venv/bin/cutcard", home.env)
        print("Installing from the repository's git URL...", flush=True)
        install_from_git(folder)
        check_demo(folder / "venv/bin/cutcard", home.env)
    print("The demo runs from both.")
