"""`make wheel-check`: what a user installs must run from any folder, with its templates and static files."""

import re
import subprocess
import tempfile
import venv
import zipfile
from pathlib import Path

from tests.support.installations import Installation, Web

ROOT = Path(__file__).resolve().parents[1]
SHIPPED = {"platform/cutcard": "cutcard", "templates": "cutcard/templates"} | {
    app: app for app in ("settlement", "rounds", "tables")
}


def install(folder):
    venv.create(folder / "venv", with_pip=True)
    pip = [folder / "venv/bin/pip", "--quiet", "--disable-pip-version-check"]
    subprocess.run([*pip, "wheel", "--no-deps", "--wheel-dir", folder, ROOT], check=True)
    (wheel,) = folder.glob("*.whl")
    subprocess.run([*pip, "install", "--constraint", ROOT / "constraints.txt", wheel], check=True)
    return wheel


def check_contents(wheel):
    expected = {
        f"{target}/{path.relative_to(ROOT / source)}"
        for source, target in SHIPPED.items()
        for path in (ROOT / source).rglob("*")
        if path.is_file() and "__pycache__" not in path.parts and not path.name.startswith(".")
    }
    missing = expected - set(zipfile.ZipFile(wheel).namelist())
    assert not missing, f"The wheel lacks {sorted(missing)}"


def check_demo(program):
    class InstalledDemo(Web):
        def command(self):
            return [program, *self.arguments]

    with Installation(PYTHONPATH="") as installation, InstalledDemo(installation.env, "demo") as demo:
        for page in ("/", "/admin/login/", "/api/v1/docs"):
            html = demo.http.get(page, follow_redirects=True).raise_for_status().text
            assets = re.findall(r'"(/static/[^"]+)"', html)
            assert assets, f"{page} links to no static file"
            for asset in assets:
                demo.http.get(asset).raise_for_status()
        assert demo.stop() == 0, demo.log


if __name__ == "__main__":
    with tempfile.TemporaryDirectory(prefix="cutcard-wheel-") as name:
        print("Building a wheel and installing it...", flush=True)
        check_contents(install(Path(name)))
        check_demo(Path(name) / "venv/bin/cutcard")
    print("The demo runs from the wheel.")
