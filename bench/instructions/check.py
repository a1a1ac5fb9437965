"""Counts the instructions of the short paths under Callgrind, and fails if one has strayed from its budget."""

import argparse
import json
import os
import re
import subprocess
import sys
import tempfile
from pathlib import Path

HERE = Path(__file__).resolve().parent
TOLERANCE = 0.1  # compilers differ by a few percent


def count(prefix: Path, library: Path | None, folder: Path) -> dict[str, int]:
    """The least count of each path."""
    program, dumps = folder / "paths", folder / "dumps"
    subprocess.run([prefix / "bin/mpicc", "-O2", HERE / "paths.c", "-o", program], check=True)
    env = {name: value for name, value in os.environ.items() if not name.startswith("TUTTI_")}
    # A machine with one core would otherwise take the paths for a crowd.
    env["TUTTI_LOCAL_CORES"] = "2"
    if library:
        (folder / "libmpi.so.12").symlink_to(library.resolve())
        env["LD_LIBRARY_PATH"] = str(folder)
    callgrind = ["valgrind", "--quiet", "--tool=callgrind", "--combine-dumps=yes", f"--callgrind-out-file={dumps}"]
    command = [str(prefix / "bin/mpiexec"), "-n", "1", *callgrind, str(program), ":", "-n", "1", str(program)]
    subprocess.run(command, env=env, check=True, timeout=120)
    least: dict[str, int] = {}
    for name, total in re.findall(
        r"Client Request: (\S+).*?^totals: (\d+)", dumps.read_text(), re.DOTALL | re.MULTILINE
    ):
        least[name] = min(int(total), least.get(name, sys.maxsize))
    return least


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("prefix", type=Path, help="an install of Tutti")
    parser.add_argument("--library", type=Path, help="a release build of libmpi, if the install is not one")
    parser.add_argument("--update", action="store_true", help="make the counts the new budgets")
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        counts = count(args.prefix.resolve(), args.library, Path(folder))
    path = HERE / f"budgets-{os.uname().machine}.json"
    if args.update:
        path.write_text(json.dumps(counts, indent=2) + "\n")
    if not path.exists():
        print(f"skipped: there is no {path.name}; --update would write {counts}")
        return 0
    budgets, status = json.loads(path.read_text()), 0
    for name in budgets | counts:
        counted, budget = counts.get(name, 0), budgets.get(name, 0)
        has_strayed = abs(counted - budget) > TOLERANCE * budget
        print(f"{name:26}{counted:6} instructions, for a budget of {budget}{': it has strayed' * has_strayed}")
        status |= has_strayed
    if status:
        print("If that is meant, run this again with --update.", file=sys.stderr)
    return int(status)


if __name__ == "__main__":
    sys.exit(main())
