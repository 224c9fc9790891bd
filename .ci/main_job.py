"""Checks an installed tabrl from outside the checkout: `python main_job.py BACKEND`."""

import re
import subprocess
import sys
import sysconfig
import tempfile
from pathlib import Path

import tabrl


def main(backend: str) -> None:
    package = Path(tabrl.__file__).resolve().parent
    if package.parent != Path(sysconfig.get_path("platlib")).resolve():
        sys.exit(f"tabrl comes from {package}, not from this environment")
    for name in "py.typed", "_core.pyi":
        if not (package / name).is_file():
            sys.exit(f"{name} was not installed")

    command = [Path(sysconfig.get_path("scripts")) / "tabrl", "train", "Taxi-v4", "--seed", "0"]
    with tempfile.TemporaryDirectory() as elsewhere:
        report = subprocess.run(command, cwd=elsewhere, stdout=subprocess.PIPE, check=True).stdout
    sys.stdout.buffer.write(report)
    for label, value in ("backend", backend), ("optimality gap", "0.000000"):
        if not re.search(rf"^{label} +{re.escape(value)}\s*$".encode(), report, re.M):
            sys.exit(f"the report does not give the {label} as {value}")


if __name__ == "__main__":
    main(*sys.argv[1:])
