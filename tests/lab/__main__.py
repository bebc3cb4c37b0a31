"""Runs the scenarios, or one measurement, in the lab's guest."""

import argparse
import shlex
import shutil
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from tests.lab.machine import QEMU, LabError, run_job

ROOT = Path(__file__).parents[2]
FIRST_RELEASE = "5f0b62d"
# For each architecture, the programs that the host needs and their Debian packages.
BUILDERS = {"mmdebstrap": "mmdebstrap", "fakeroot": "fakeroot"}
TOOLS = {
    "amd64": BUILDERS | {QEMU["amd64"]: "qemu-system-x86"},
    "armhf": BUILDERS | {QEMU["armhf"]: "qemu-system-arm", "cpio": "cpio"},
}
PYTEST = (
    "python3 -m pytest -v --tb=short --color=no -p no:cacheprovider"
    " -o testpaths=tests/lab/scenarios"
)
# Between them these pass each structure that the service shares with the kernel, under the
# unit's system-call filter.
ARM_SCENARIOS = [
    f"tests/lab/scenarios/{name}"
    for name in (
        "test_steering.py::test_answers_pings_at_once_then_dozes_through_chatter",
        "test_steering.py::test_status_agrees_with_iw",
        "test_steering.py::test_estimated_time_awake_agrees_with_the_capture",
        "test_steering.py::test_stop_in_the_middle_of_a_hold_restores_power_save",
        "test_unit.py::test_a_killed_daemon_is_restored_after",
        "test_control.py::test_anyone_reads_status_but_only_root_changes_the_mode",
        "test_control.py::test_awake_tells_the_access_point_and_pause_touches_nothing",
        "test_control.py::test_hold_lasts_as_long_as_its_command",
    )
]


def parse_arguments() -> tuple[argparse.Namespace, list[str]]:
    parser = argparse.ArgumentParser(
        prog="python -m tests.lab",
        description=__doc__,
        epilog="Other arguments go to pytest, or name the packet traces for `--measure traces`.",
        allow_abbrev=False,
    )
    measurements = sorted(path.stem for path in (ROOT / "tests/lab/measure").glob("[!_]*.py"))
    parser.add_argument(
        "--arch",
        choices=TOOLS,
        default="amd64",
        help="default: amd64; armhf runs a short list of scenarios unless you name others",
    )
    parser.add_argument("--measure", choices=measurements)
    parser.add_argument("--deb", type=Path, help="install this package instead of building one")
    parser.add_argument("--jobs", type=int, default=1, help="guests that share the scenarios")
    parser.add_argument("--limit", type=float, default=60, metavar="MINUTES", help="default: 60")
    return parser.parse_known_args()


def build_package(tree: Path, folder: Path) -> Path:
    print("lab: building the package", flush=True)
    subprocess.run([tree / "packaging/build-deb", folder], stdout=subprocess.DEVNULL, check=True)
    return next(folder.glob("wifiadapt_*_all.deb"))


def first_release(folder: Path) -> dict[str, Path]:
    """Its package, where the history is at hand."""
    script = f'git clone -q "$0" "$1" && git -C "$1" checkout -q {FIRST_RELEASE}'
    if subprocess.run(["sh", "-c", script, ROOT, folder], check=False).returncode:
        return {}
    return {"first-release.deb": build_package(folder, folder / "dist")}


def main() -> int:
    options, rest = parse_arguments()
    tools = TOOLS[options.arch]
    if missing := [package for tool, package in tools.items() if not shutil.which(tool)]:
        raise LabError(f"install these packages first: {' '.join(missing)}")
    files = {name: ROOT / name for name in ("tests/__init__.py", "tests/lab")}
    if options.measure:
        inputs = {f"inputs/{Path(name).name}": Path(name).resolve(strict=True) for name in rest}
        files |= inputs
        command = f"python3 -um tests.lab.measure.{options.measure} {shlex.join(inputs)}"
    else:
        if options.arch == "armhf" and not any(word.startswith("tests/") for word in rest):
            rest += ARM_SCENARIOS
        command = f"{PYTEST} {shlex.join(rest)}"
    with tempfile.TemporaryDirectory() as folder:
        files["wifiadapt.deb"] = options.deb or build_package(ROOT, Path(folder))
        if not options.measure and options.arch == "amd64":
            files |= first_release(Path(folder, "first"))

        def run_share(number: int) -> int:
            shared = f"LAB_SHARE={number}/{options.jobs} {command}"
            return run_job(options.arch, shared, files, ROOT / "build/lab", options.limit * 60)

        with ThreadPoolExecutor(options.jobs) as pool:
            return max(pool.map(run_share, range(options.jobs)))


if __name__ == "__main__":
    try:
        sys.exit(main())
    except (LabError, OSError, subprocess.CalledProcessError) as error:
        sys.exit(f"lab: {error}")
