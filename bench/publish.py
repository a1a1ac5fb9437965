"""Turns the JSON file of `cargo xtask bench --json` into Markdown tables, on standard output, and a plot."""

import argparse
import json
import statistics
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

NAMES = {
    "mpich": "MPICH",
    "openmpi": "Open MPI",
    "openmpi-ucx": "with UCX",
    "intel": "Intel MPI",
    "tutti-from-c": "Tutti from C",
    "tutti": "Tutti",
}
PEERS = ["mpich", "openmpi", "openmpi-ucx", "intel"]
LEVEL = 0.9  # a ratio under this is behind by more than the noise
PRIVATE_WAYS = ["two-copies", "kernel-copy", "kernel-copy-by-both"]  # the floor's ways between private buffers

Results = dict[str, Any]


def table(heading: list[str], rows: Iterable[list[str]], words: int) -> str:
    """A Markdown table whose first `words` columns are text, and whose others are numbers."""
    lines = [heading, ["---"] * words + ["--:"] * (len(heading) - words), *rows]
    return "".join(f"| {' | '.join(line)} |\n" for line in lines)


def figure(value: float | None, unit: str = "us") -> str:
    if value is None:
        return ""
    value *= 1e6 if unit == "us" else 1e-6
    return f"{value:,.0f}" if value >= 100 else f"{value:.3g}"


def mean(ratios: Iterable[float]) -> str:
    ratios = list(ratios)
    return f"{statistics.geometric_mean(ratios):.2f}x" if ratios else ""


def against(suite: Results, peer: str) -> Iterator[float]:
    rows = (suite["seconds"][case] for case in suite["ratios"])
    return (row[peer] / row["tutti"] for row in rows if peer in row)


def summary(suites: Results) -> str:
    def line(name: str, suite: Results) -> list[str]:
        ratios = suite["ratios"]
        worst = min(ratios, key=ratios.get)
        each = [mean(against(suite, peer)) for peer in PEERS]
        return [f"`{name}`", str(len(ratios)), *each, mean(ratios.values()), f"{ratios[worst]:.2f}x, {worst}"]

    heading = ["suite", "cases", *(NAMES[peer] for peer in PEERS), "fastest of each case", "worst case"]
    return table(heading, (line(name, suite) for name, suite in suites.items()), 1)


def behind(suites: Results) -> str:
    cases = sorted((ratio, name, case) for name, suite in suites.items() for case, ratio in suite["ratios"].items())
    rows = ([f"`{name}`", case, f"{ratio:.2f}x"] for ratio, name, case in cases if ratio < LEVEL)
    return table(["suite", "case", "ratio"], rows, 2)


def floor_under(case: str, distance: str, floor: Results) -> float | None:
    """The quickest way without MPI to make the same round trip, at the same distance."""
    stem, _, size = case.partition("/")
    ways = {"roundtrip": PRIVATE_WAYS, "roundtrip-alloc-mem": [*PRIVATE_WAYS, "mapped-copy-by-both"]}.get(stem, [])
    names = ["a-line-each-way"] if case == "roundtrip/8" else [f"{way}/{size}" for way in ways]
    return min((float(floor[name][distance]) for name in names if distance in floor.get(name, {})), default=None)


def details(suite: Results, floor: Results) -> str:
    """Every case of a suite. The floor is timed at round sizes, and so only stands beside seed 0."""
    rows = {case: row for case, row in suite["seconds"].items() if "tutti" in row}
    libraries = [library for library in NAMES if any(library in row for row in rows.values())]
    floors = {case: floor_under(case, row["distance"], floor) for case, row in rows.items()}
    has_floor = suite["seed"] == 0 and any(floors.values())
    lines = (
        [case, row["distance"], *(figure(row.get(library), suite["unit"]) for library in libraries)]
        + [figure(floors[case])] * has_floor
        + [mean([suite["ratios"][case]] if case in suite["ratios"] else [])]
        for case, row in rows.items()
    )
    return table(["case", "cores", *(NAMES[who] for who in libraries), *["floor"] * has_floor, "ratio"], lines, 2)


def plot(suites: Results, path: Path) -> None:
    """A row for each suite, with a dot for each case and a bar at their mean."""
    from matplotlib import pyplot, ticker  # type: ignore[import-not-found, unused-ignore]

    pyplot.rcParams.update({"svg.fonttype": "none", "svg.hashsalt": "tutti", "font.size": 9})
    picture, axes = pyplot.subplots(figsize=(8, 1.2 + 0.27 * len(suites)), layout="constrained")
    ratios = [list(suite["ratios"].values()) for suite in suites.values()]
    dots = [(ratio, row) for row, some in enumerate(ratios) for ratio in some]
    for label, colour, is_behind in ("a case", "#2a6fb0", False), (f"a case under {LEVEL}x", "#d1495b", True):
        if shown := [dot for dot in dots if (dot[0] < LEVEL) == is_behind]:
            across, down = zip(*shown, strict=True)
            axes.scatter(across, down, s=16, color=colour, alpha=0.5, linewidths=0, label=label, zorder=2)
    means = [statistics.geometric_mean(some) for some in ratios]
    axes.scatter(means, range(len(means)), s=130, marker="|", color="black", label="geometric mean", zorder=3)
    axes.axvline(1, color="grey", linewidth=1)
    axes.set_xscale("log", base=2)
    axes.xaxis.set_major_formatter(ticker.StrMethodFormatter("{x:g}x"))
    axes.set_xlabel("the best peer's time (or memory) over Tutti's; right of 1x, Tutti is ahead")
    axes.set_yticks(range(len(suites)), [f"{name}  {it:.2f}x" for name, it in zip(suites, means, strict=True)])
    axes.set_ylim(len(suites) - 0.5, -0.5)
    axes.grid(color="#e8e8e8", zorder=0)
    axes.spines[["top", "right"]].set_visible(False)
    picture.legend(loc="outside upper center", ncols=3, frameon=False)
    picture.savefig(path, metadata={"Date": None})


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("results", type=Path)
    parser.add_argument("--details", nargs="*", metavar="SUITE", help="the suites to list case by case (default: all)")
    parser.add_argument("--plot", type=Path, metavar="SVG", help="also draw every ratio here; it needs Matplotlib")
    args = parser.parse_args()
    results = json.loads(args.results.read_text())
    suites = {name: suite for name, suite in results.items() if suite.get("ratios")}
    if unknown := set(args.details or []) - set(suites):
        parser.error(f"{args.results} has no ratios for {', '.join(sorted(unknown))}")
    print(f"## Summary\n\n{summary(suites)}\n## Cases under {LEVEL}x\n\n{behind(suites)}")
    for name in suites if args.details is None else args.details:
        floor, unit = results.get("floor", {}) if name != "tcp" else {}, suites[name]["unit"].replace("us", "µs")
        print(f"## `{name}` ({unit})\n\n{details(suites[name], floor)}")
    if args.plot:
        plot(suites, args.plot)


if __name__ == "__main__":
    main()
