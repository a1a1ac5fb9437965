"""Times Tutti beside MPICH, Open MPI and Intel MPI, in turns, and prints the ratios.

A ratio is the fastest peer's median time on that case over Tutti's: above 1, Tutti is faster.
Each case is compared at one distance between the two cores, near or far (see harness.c), and
gets a ratio only if every library was sampled there; rounds of the others are added to that end.
A peer that runs out of time is no rival in the cases that it did not reach.
Tutti must leave the same bytes in every buffer as the peers do, or the suite fails.
The peers are their makers' own PyPI builds, installed on first use under $BENCH_CACHE
(default ~/.cache/tutti-bench). Open MPI cannot run the imb suites, which are built for the MPICH ABI.
"""

import argparse
import json
import re
import statistics
import subprocess
import sys
from dataclasses import asdict, replace
from itertools import pairwise
from pathlib import Path
from typing import Any

from jobs import Orders, TuttiFailed, build, build_floor, launch
from libraries import PEERS, Library, peers, tutti
from samples import Rows, Samples, distance_of
from suites import Suite, find_suites

CLIFF = 1.3  # the growth in time, from one size to the next word, that is pointed out
BEARABLE = (["nothing"], ["threads"])  # groups that every peer can run in a crowd


def measure(suite: Suite, programs: list[tuple[Library, str]], samples: Samples, args: argparse.Namespace) -> Rows:
    for done in range(1, 2 * args.rounds + 2):
        for library, program in programs:
            cases = args.cases
            if done > args.rounds:
                cases = "|".join(f"^{case.replace('+', '[+]')}$" for case in samples.lacking(library.name))
                if not cases:
                    continue
            for case, *fields in launch(library, program, suite, Orders(args.seed, args.limit, cases)):
                samples.add(library.name, case, fields)
        for case, seen in samples.digests.items():
            if len(seen) > 1 and list(seen.values()).count(seen.get("tutti", "")) == 1:
                raise TuttiFailed(f"tutti's result on {case} is no peer's: {seen}")
            if done == 1 and len(programs) > 1 and len(set(seen.values())) > 1:
                print(f"the peers' results differ on {case}: {seen}", file=sys.stderr)
    return {case: row for case, row in samples.rows().items() if re.search(args.cases, case)}


def print_cliffs(rows: Rows) -> None:
    for (before, (near, low)), (after, (far, high)) in pairwise(rows.items()):
        stem, _, size = before.rpartition("/")
        is_next = size.isdigit() and after == f"{stem}/{int(size) + 8}" and near == far
        if is_next and "tutti" in low and "tutti" in high and not 1 / CLIFF < high["tutti"] / low["tutti"] < CLIFF:
            print(f"cliff: {after} takes {high['tutti'] / low['tutti']:.2f} times as long as {before}")


def report(name: str, suite: Suite, rows: Rows) -> dict[str, float]:
    """Prints one suite's table and returns its ratios by case."""
    names = sorted({who for _, row in rows.values() for who in row}, key=[*PEERS, "tutti-from-c", "tutti"].index)
    print(f"\n{f'{name} ({suite.unit})':41}" + "".join(f"{who:>13}" for who in names))
    ratios = {}
    for case, (distance, row) in rows.items():
        line = f"{case:36}{distance:5}"
        line += "".join(f"{row[who] * suite.scale:13.3f}" if who in row else " " * 13 for who in names)
        if case.startswith("loop/"):
            pack = rows.get(case.replace("loop/", "pack/"), ("", {}))[1]
            if "tutti" in row and "tutti" in pack:
                line += f"  Tutti's MPI_Pack is {row['tutti'] / pack['tutti']:.2f}x this loop"
        elif "tutti" in row and len(row) > 1:
            ratios[case] = min(took for who, took in row.items() if who != "tutti") / row["tutti"]
            line += f"{ratios[case]:8.2f}x"
        print(line)
    print_cliffs(rows)
    if ratios:
        mean, worst = statistics.geometric_mean(ratios.values()), min(ratios, key=ratios.__getitem__)
        cases = f"{len(ratios)} of {sum(not case.startswith('loop/') for case in rows)} cases"
        print(f"{name}: geomean {mean:.2f}x over {cases}, worst {ratios[worst]:.2f}x ({worst})", flush=True)
    return ratios


def compare(name: str, suite: Suite, earlier: dict[str, Any], args: argparse.Namespace) -> dict[str, Any]:
    """Runs one suite, and returns its entry in the JSON file."""
    libraries = peers(args.only) + ([tutti(args.prefix)] if args.prefix else [])
    if name == "rust":  # Tutti's crate, with Tutti's C library as its only peer
        libraries = [replace(tutti(args.prefix), name=who) for who in ("tutti-from-c", "tutti") if args.prefix]
    runners = [library for library in libraries if library.skips != suite.mode or suite.groups in BEARABLE]
    programs = [(library, program) for library in runners if (program := build(library, suite))]
    samples = Samples(**earlier["samples"]) if earlier.get("seed") == args.seed else Samples()
    samples.forget("tutti")
    rows = measure(suite, programs, samples, args)
    return {
        "seed": args.seed,
        "unit": suite.unit,
        "ratios": report(name, suite, rows),
        "seconds": {case: {"distance": distance, **row} for case, (distance, row) in rows.items()},
        "samples": asdict(samples),
    }


def floor(earlier: dict[str, Any]) -> dict[str, Any]:
    """Times the machine without MPI. Its entry has each case's seconds by distance."""
    output = subprocess.run([build_floor()], stdout=subprocess.PIPE, text=True, check=True).stdout
    print("\nfloor (us)")
    for case, seconds, apart in map(str.split, output.splitlines()):
        earlier.setdefault(case, {})[distance_of(float(apart))] = float(seconds)
        print(f"{case:36}{distance_of(float(apart)):5}{float(seconds) * 1e6:13.3f}")
    return earlier


def parse_arguments(names: list[str]) -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        "cargo xtask bench", description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("suites", nargs="*", metavar="SUITE", help=f"default: all of {', '.join(names)}")
    parser.add_argument("--prefix", type=Path, help="the install of Tutti to time (default: the working tree)")
    parser.add_argument("--rounds", type=int, default=3, help="launches of each library (default 3; 0 only builds)")
    parser.add_argument("--seed", type=int, default=0, help="other than 0: moves sizes and layouts")
    parser.add_argument("--limit", type=int, default=20, help="seconds allowed for one launch (default 20)")
    parser.add_argument("--only", default=",".join(PEERS), help="the peers to time, or none (default: %(default)s)")
    parser.add_argument("--cases", default="", metavar="REGEX", help="time only the cases that this matches")
    parser.add_argument("--json", type=Path, help="also put the results in this file, beside its other suites")
    parser.add_argument("--reuse", type=Path, metavar="JSON", help="count the peers' samples of the same seed in there")
    args = parser.parse_args()
    args.only = [] if args.only == "none" else args.only.split(",")
    if unknown := (set(args.suites) - set(names)) | (set(args.only) - set(PEERS)):
        parser.error(f"no such suite or peer: {', '.join(sorted(unknown))}")
    if args.rounds < 0:
        parser.error("--rounds cannot be negative")
    if args.reuse and not args.reuse.exists() and args.reuse != args.json:
        parser.error(f"--reuse: there is no file {args.reuse}")
    return args


def load(path: Path | None) -> dict[str, Any]:
    return dict(json.loads(path.read_text())) if path and path.exists() else {}


def main() -> int:
    suites = find_suites()
    args = parse_arguments([*suites, "floor"])
    results, earlier, status = load(args.json), load(args.reuse), 0
    for name in args.suites or [*suites, "floor"]:
        try:
            reused = earlier.get(name, {})
            results[name] = floor(reused) if name == "floor" else compare(name, suites[name], reused, args)
        except TuttiFailed as failure:
            print(f"\n{name}: {failure}", file=sys.stderr)
            status = 1
        if args.json:
            args.json.write_text(json.dumps(results, indent=1))
    return status


if __name__ == "__main__":
    sys.exit(main())
