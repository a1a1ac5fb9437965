"""Times Tutti beside MPICH, Open MPI and Intel MPI, in turns, and prints the ratios.

A ratio is the fastest peer's median time on that case over Tutti's: above 1, Tutti is faster.
Each case is compared at one distance between the two cores, near or far (see harness.c), and
gets a ratio only if every library was sampled there; rounds are added to that end.
Tutti must leave the same bytes in every buffer as the peers do, or the suite fails.
The peers are their makers' own PyPI builds, installed on first use under $BENCH_CACHE
(default ~/.cache/tutti-bench).
"""

import argparse
import json
import os
import re
import signal
import statistics
import subprocess
import sys
import tempfile
import time
from dataclasses import dataclass, field, replace
from pathlib import Path

from libraries import PEERS, Library, peers, python_with_mpi4py, tutti

HERE = Path(__file__).resolve().parent
CORES = len(os.sched_getaffinity(0))
FAR = 180e-9  # a cache line's round trip above this crosses chiplets or sockets

ByDistance = dict[str, dict[str, list[float]]]  # one case's seconds, by distance and library
Rows = dict[str, tuple[str, dict[str, float]]]  # by case: the distance, and each library's median seconds


class TuttiFailed(Exception):
    """Tutti did not finish a suite, or got a wrong result."""


@dataclass
class Suite:
    ranks: int = 2
    mode: str = "node"  # node, crowded (more threads than cores) or tcp
    groups: list[str] = field(default_factory=list)
    script: Path | None = None  # a Python program to run, in place of groups


SHAPES = {
    "collectives": Suite(CORES),
    "threads": Suite(2, "node" if CORES >= 4 else "crowded"),
    "crowded": Suite(4 * CORES, "crowded"),
    "tcp": Suite(2, "tcp"),
    "start-crowded": Suite(16 * CORES, "crowded"),
}


def listed(path: Path, heading: str) -> list[str]:
    """The words of a group's `// heading:` comments."""
    return " ".join(re.findall(f"// {heading}:(.*)", path.read_text())).split()


def find_suites() -> dict[str, Suite]:
    """Each suite, with the groups whose files name it."""
    suites = {"python": Suite(script=HERE / "mpi4py_cases.py")}
    for path in sorted(HERE.glob("groups/*.c")):
        for name in listed(path, "suites"):
            suites.setdefault(name, SHAPES.get(name, Suite())).groups.append(path.stem)
    return suites


def build_rust() -> str:
    """The program in rust/, whose cases are those of groups/rust.c. It holds the working tree's engine."""
    command = ["cargo", "build", "--release", "--package", "tutti-bench", "--message-format", "json-render-diagnostics"]
    built = subprocess.run(command, cwd=HERE, stdout=subprocess.PIPE, text=True)
    if built.returncode != 0:
        raise TuttiFailed("cannot build the Rust cases")
    return next(path for line in built.stdout.splitlines() if (path := str(json.loads(line).get("executable") or "")))


def build(library: Library, suite: Suite, folder: str) -> str | None:
    """The suite's program, or None for a peer that lacks a function that it calls."""
    if suite.script:
        return str(suite.script)
    if suite.groups == ["rust"] and library.name == "tutti":
        return build_rust()
    program, prefix = f"{folder}/{library.name}", library.prefix
    groups = [HERE / "groups" / f"{group}.c" for group in suite.groups]
    sources = [HERE / "harness.c", *groups, *(HERE / name for path in groups for name in listed(path, "sources"))]
    flags = [f"-I{prefix}/include", f"-L{prefix}/lib", f"-Wl,-rpath,{prefix}/lib", "-lmpi"]
    compiler = "cc"
    if fortran := [path for group in suite.groups for path in HERE.glob(f"groups/{group}.f90")]:
        if not (prefix / "lib/libmpifort.so").exists():
            return None
        compiler, sources, flags = "gfortran", sources + fortran, [*flags, "-lmpifort"]
    built = subprocess.run(
        [compiler, "-O3", "-pthread", *sources, "-o", program, *flags], capture_output=True, text=True
    )
    if built.returncode == 0:
        return program
    if library.name == "tutti":
        raise TuttiFailed(built.stderr)
    print(f"{library.name} cannot build {' '.join(suite.groups)}: {built.stderr[:300]}", file=sys.stderr)
    return None


def launch(library: Library, program: str, suite: Suite, seed: int, limit: int) -> list[list[str]]:
    """One job's output, split at tabs. A peer that fails keeps what it finished; Tutti failing ends the suite."""
    env = {**os.environ, **library.env.get("all", {}), **library.env.get(suite.mode, {})}
    env["PATH"] = f"{library.prefix}/bin:{env['PATH']}"
    if suite.mode == "crowded" or suite.groups == ["nothing"]:
        env["BENCH_CROWDED"] = "1"
    runner = [str(python_with_mpi4py())] if suite.script else []
    if suite.script:
        env["LD_LIBRARY_PATH"] = f"{library.prefix}/lib"
    command = [
        f"{library.prefix}/bin/mpiexec",
        "-n",
        str(suite.ranks),
        *runner,
        program,
        "-s",
        str(seed),
        *suite.groups,
    ]
    began = time.perf_counter()
    job = subprocess.Popen(
        command,
        env=env,
        text=True,
        start_new_session=True,
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
    )
    try:
        out, err = job.communicate(timeout=limit)
    except subprocess.TimeoutExpired:
        os.killpg(job.pid, signal.SIGTERM)
        out, err = job.communicate()[0], f"no end in {limit} s"
    if job.returncode != 0:
        message = f"{library.name} failed on {' '.join(suite.groups)}: {err.strip()[:300]}"
        if library.name == "tutti":
            raise TuttiFailed(message)
        print(message, file=sys.stderr)
    elif suite.groups == ["nothing"]:
        return [[f"launch-to-exit/{suite.ranks}-ranks", str(time.perf_counter() - began), "0", "0"]]
    return [line.split("\t") for line in out.splitlines()]


def like_for_like(by_distance: ByDistance, names: set[str]) -> tuple[str, dict[str, float]]:
    """Median times at a distance where all of `names` were sampled; no times if there is none."""
    whole = [(distance, row) for distance, row in by_distance.items() if names <= set(row)]
    distance, row = max(whole, key=lambda item: min(map(len, item[1].values())), default=("?", {}))
    return distance, {who: statistics.median(times) for who, times in row.items()}


def measure(suite: Suite, programs: list[tuple[Library, str]], args: argparse.Namespace) -> Rows:
    names = {library.name for library, _ in programs}
    samples: dict[str, ByDistance] = {}
    digests: dict[str, dict[str, str]] = {}
    for done in range(1, 2 * args.rounds + 2):
        for library, program in programs:
            for case, *fields in launch(library, program, suite, args.seed, args.limit):
                if len(fields) == 1:
                    digests.setdefault(case, {})[library.name] = fields[0]
                    samples.setdefault(case, {})
                elif len(fields) == 3:
                    ends = {"" if float(end) == 0 else "far" if float(end) > FAR else "near" for end in fields[1:]}
                    if len(ends) == 1:
                        row = samples.setdefault(case, {}).setdefault(ends.pop(), {})
                        row.setdefault(library.name, []).append(float(fields[0]))
        for case, seen in digests.items():
            if len(seen) > 1 and list(seen.values()).count(seen.get("tutti", "")) == 1:
                raise TuttiFailed(f"tutti's result on {case} is no peer's: {seen}")
            if done == 1 and len(set(seen.values())) > 1:
                print(f"the peers' results differ on {case}: {seen}", file=sys.stderr)
        rows = {case: like_for_like(by_distance, names) for case, by_distance in samples.items()}
        if done >= args.rounds and all(row for _, row in rows.values()):
            break
    return rows


def report(name: str, rows: Rows, libraries: list[Library]) -> dict[str, object]:
    """Prints one suite's table in microseconds and returns its times and ratios by case."""
    print(f"\n{name + ' (us)':39}" + "".join(f"{library.name:>13}" for library in libraries))
    ratios = {}
    for case, (distance, row) in rows.items():
        line = f"{case:34}{distance:5}" + "".join(
            f"{row[library.name] * 1e6:13.3f}" if library.name in row else " " * 13 for library in libraries
        )
        if case.startswith("loop/"):
            pack = rows.get(case.replace("loop/", "pack/"), ("", {}))[1]
            if "tutti" in row and "tutti" in pack:
                line += f"  Tutti's MPI_Pack is {row['tutti'] / pack['tutti']:.2f}x this loop"
        elif "tutti" in row and len(row) > 1:
            ratios[case] = min(took for who, took in row.items() if who != "tutti") / row["tutti"]
            line += f"{ratios[case]:8.2f}x"
        print(line, flush=True)
    if ratios:
        mean, worst = statistics.geometric_mean(ratios.values()), min(ratios, key=ratios.__getitem__)
        cases = f"{len(ratios)} of {sum(not case.startswith('loop/') for case in rows)} cases"
        print(f"{name}: geomean {mean:.2f}x over {cases}, worst {ratios[worst]:.2f}x ({worst})")
    return {
        "seconds": {case: {"distance": distance, **row} for case, (distance, row) in rows.items()},
        "ratios": ratios,
    }


def floor(folder: str) -> int:
    subprocess.run(["cc", "-O2", "-march=native", HERE / "floor.c", "-o", f"{folder}/floor"], check=True)
    return subprocess.run([f"{folder}/floor"]).returncode


def parse_arguments(suites: dict[str, Suite]) -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        "cargo xtask bench", description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("suites", nargs="*", metavar="SUITE", help=f"default: all of {', '.join(suites)}")
    parser.add_argument("--prefix", type=Path, help="the install of Tutti to time (default: the working tree)")
    parser.add_argument("--rounds", type=int, default=3, help="launches of each library (default 3)")
    parser.add_argument("--seed", type=int, default=0, help="other than 0: moves sizes and layouts")
    parser.add_argument("--limit", type=int, default=60, help="seconds allowed for one launch")
    parser.add_argument("--only", default=",".join(PEERS), help="the peers to time, or none (default: %(default)s)")
    parser.add_argument("--json", type=Path, help="also write the times and ratios here")
    parser.add_argument("--floor", action="store_true", help="time the machine without MPI, and nothing else")
    args = parser.parse_args()
    args.only = [] if args.only == "none" else args.only.split(",")
    if unknown := (set(args.suites) - set(suites)) | (set(args.only) - set(PEERS)):
        parser.error(f"no such suite or peer: {', '.join(sorted(unknown))}")
    if args.rounds < 1:
        parser.error("--rounds must be at least 1")
    return args


def main(folder: str) -> int:
    suites = find_suites()
    args = parse_arguments(suites)
    if args.floor:
        return floor(folder)
    libraries = peers(args.only) + ([tutti(args.prefix)] if args.prefix else [])
    results, status = {}, 0
    for name in args.suites or suites:
        suite, columns = suites[name], libraries
        if name == "rust":  # Tutti's crate, with Tutti's C library as its only peer
            columns = [replace(tutti(args.prefix), name=who) for who in ("tutti-from-c", "tutti") if args.prefix]
        try:
            runners = [library for library in columns if library.skips != name]
            programs = [(library, program) for library in runners if (program := build(library, suite, folder))]
            results[name] = report(name, measure(suite, programs, args), columns)
        except TuttiFailed as failure:
            print(f"\n{name}: {failure}", file=sys.stderr)
            status = 1
    if args.json:
        args.json.write_text(json.dumps(results, indent=1))
    return status


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        sys.exit(main(scratch))
