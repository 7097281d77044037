"""Set up a private environment in `.venv`, then run the demo, the tests or the static checks.

It needs only Python, and installs nothing outside this folder.
"""

import argparse
import os
import subprocess
import sys
import venv
from importlib.util import find_spec
from pathlib import Path

ROOT = Path(__file__).resolve().parent
ENVIRONMENT = ROOT / ".venv"
PROGRAMS = ENVIRONMENT / ("Scripts" if os.name == "nt" else "bin")
# For each task: what to install, and what to run.
TASKS = {
    "demo": (".", [["rfts", "demo", "demo"]]),
    "test": (".[test]", [["pytest", "-q"]]),
    "lint": (".[lint]", [["ruff", "check"], ["ruff", "format", "--check"], ["mypy"], ["lint-imports"]]),
}


def install(requirement: str) -> None:
    # Debian and Ubuntu leave `ensurepip` out of Python. The system's pip can still fill an environment.
    own_pip = find_spec("ensurepip") is not None
    if not own_pip and find_spec("pip") is None:
        sys.exit("This Python has no pip. On Debian or Ubuntu, run: sudo apt install python3-venv")
    if not any(PROGRAMS.glob("pip*")):
        venv.create(ENVIRONMENT, with_pip=own_pip, symlinks=os.name != "nt")
    python = str(PROGRAMS / ("python.exe" if os.name == "nt" else "python"))
    pip = [python, "-m", "pip"] if own_pip else [sys.executable, "-m", "pip", "--python", python]
    print(f"Installing into {ENVIRONMENT}", flush=True)
    subprocess.run([*pip, "install", "--quiet", "--editable", requirement], cwd=ROOT, check=True)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("task", choices=TASKS)
    arguments, passed_on = parser.parse_known_args()
    requirement, commands = TASKS[arguments.task]
    try:
        install(requirement)
        for program, *options in commands:
            subprocess.run([str(PROGRAMS / program), *options, *passed_on], cwd=ROOT, check=True)
    except subprocess.CalledProcessError as error:
        return error.returncode
    return 0


if __name__ == "__main__":
    sys.exit(main())
