"""Sets up this checkout in .venv, then runs a command there. It needs only Python and pip.

python3 dev.py run examples/mroz.yaml    Any logitreport command.
python3 dev.py test [PYTEST OPTIONS]     The tests.
python3 dev.py lint                      ruff, mypy and import-linter.
python3 dev.py benchmark [NAME ...]      The timings beside the peers; these need R.
"""

import hashlib
import os
import shutil
import subprocess
import sys
import venv
from pathlib import Path

ROOT = Path(__file__).resolve().parent
HOME = ROOT / ".venv"
BIN = HOME / ("Scripts" if os.name == "nt" else "bin")
EXTRAS = {"test": "[dev]", "lint": "[dev]", "benchmark": "[bench]"}
PANGO = ["libpango-1.0-0", "libpangoft2-1.0-0", "libharfbuzz-subset0"]


def install_pango() -> None:
    """Only as root on Debian or Ubuntu. Elsewhere logitreport names the command to run."""
    present = subprocess.run([BIN / "python", "-c", "import weasyprint"], capture_output=True)
    if present.returncode and shutil.which("apt-get") and os.geteuid() == 0:
        subprocess.run(["apt-get", "update", "-qq"])
        subprocess.run(["apt-get", "install", "-y", "-qq", "--no-install-recommends", *PANGO])


def install(extras: str) -> None:
    wanted = hashlib.sha256((ROOT / "pyproject.toml").read_bytes() + extras.encode()).hexdigest()
    stamp = HOME / f"installed-{wanted[:16]}"
    if stamp.exists():
        return
    print(f"Installing into {HOME} ...", file=sys.stderr)
    if not (HOME / "pyvenv.cfg").exists():
        venv.create(HOME, with_pip=True)
    pip = [BIN / "python", "-m", "pip", "install", "--quiet", "--editable", f".{extras}"]
    subprocess.run(pip, cwd=ROOT, check=True, stdout=sys.stderr)
    install_pango()
    stamp.touch()


def main() -> int:
    if len(sys.argv) < 2:
        print(__doc__)
        return 2
    task, *rest = sys.argv[1:]
    install(EXTRAS.get(task, ""))
    steps = {
        "test": [["pytest", "--numprocesses=auto", *rest]],
        "lint": [["ruff", "check"], ["ruff", "format", "--check"], ["mypy"], ["lint-imports"]],
        "benchmark": [["python", "benchmarks/run.py", *rest]],
    }
    if task not in steps:
        return subprocess.call([BIN / "logitreport", task, *rest])
    return max(subprocess.call([BIN / tool, *options], cwd=ROOT) for tool, *options in steps[task])


if __name__ == "__main__":
    if sys.version_info < (3, 11):  # noqa: UP036
        sys.exit("logitreport needs Python 3.11 or newer.")
    sys.exit(main())
