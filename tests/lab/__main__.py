"""Runs the scenarios, or one measurement, in the lab's guest."""

import argparse
import shlex
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

from tests.lab.image import guest_image
from tests.lab.machine import LabError, run_job

ROOT = Path(__file__).parents[2]
TOOLS = {
    "mmdebstrap": "mmdebstrap",
    "fakeroot": "fakeroot",
    "qemu-system-x86_64": "qemu-system-x86",
}
PYTEST = (
    "python3 -m pytest -v --tb=short --color=no -p no:cacheprovider"
    " -o testpaths=tests/lab/scenarios"
)


def parse_arguments() -> tuple[argparse.Namespace, list[str]]:
    parser = argparse.ArgumentParser(
        prog="python -m tests.lab",
        description=__doc__,
        epilog="Other arguments go to pytest, or name the packet traces for `--measure traces`.",
        allow_abbrev=False,
    )
    measurements = sorted(path.stem for path in (ROOT / "tests/lab/measure").glob("[!_]*.py"))
    parser.add_argument("--measure", choices=measurements)
    parser.add_argument("--deb", type=Path, help="install this package instead of building one")
    parser.add_argument("--limit", type=float, default=60, metavar="MINUTES", help="default: 60")
    return parser.parse_known_args()


def build_package(folder: Path) -> Path:
    print("lab: building the package", flush=True)
    subprocess.run([ROOT / "packaging/build-deb", folder], stdout=subprocess.DEVNULL, check=True)
    return next(folder.glob("wifiadapt_*_all.deb"))


def main() -> int:
    options, rest = parse_arguments()
    if missing := [package for tool, package in TOOLS.items() if not shutil.which(tool)]:
        raise LabError(f"install these packages first: {' '.join(missing)}")
    files = {name: ROOT / name for name in ("tests/__init__.py", "tests/lab")}
    if options.measure:
        inputs = {f"inputs/{Path(name).name}": Path(name).resolve(strict=True) for name in rest}
        files |= inputs
        command = f"python3 -um tests.lab.measure.{options.measure} {shlex.join(inputs)}"
    else:
        command = f"{PYTEST} {shlex.join(rest)}"
    with tempfile.TemporaryDirectory() as folder:
        files["wifiadapt.deb"] = options.deb or build_package(Path(folder))
        return run_job(guest_image(), command, files, ROOT / "build/lab", options.limit * 60)


if __name__ == "__main__":
    try:
        sys.exit(main())
    except (LabError, OSError, subprocess.CalledProcessError) as error:
        sys.exit(f"lab: {error}")
