"""The benchmark's suites, and the shape of each one's job."""

import os
import re
from dataclasses import dataclass, field
from pathlib import Path

HERE = Path(__file__).resolve().parent
CORES = len(os.sched_getaffinity(0))


@dataclass
class Suite:
    ranks: int = 2
    mode: str = "node"  # node, crowded (more threads than cores) or tcp
    groups: list[str] = field(default_factory=list)
    script: Path | None = None  # a Python program to run, in place of groups
    imb: str = ""  # one of Intel's benchmarks to run, in place of groups
    standard_abi: bool = False  # whether Tutti is called through that
    unit: str = "us"  # of the printed figures: us for seconds, or MB for bytes

    @property
    def scale(self) -> float:
        return 1e6 if self.unit == "us" else 1e-6


def on(ranks: int) -> Suite:
    return Suite(ranks, "crowded" if ranks > CORES else "node")


SHAPES = {
    "collectives": Suite(CORES),
    "more-collectives": Suite(CORES),
    "first-calls": Suite(CORES),
    "threads": Suite(2, "node" if CORES >= 4 else "crowded"),
    "crowded": on(4 * CORES),
    "tcp": Suite(2, "tcp"),
    "start-crowded": on(16 * CORES),
    "memory": Suite(4 * CORES, "crowded", unit="MB"),
    "standard-abi": Suite(standard_abi=True),
    **{f"ranks-{ranks}": on(ranks) for ranks in (3, 5, 7)},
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
    return suites | {f"imb-{part.lower()}": Suite(imb=f"IMB-{part}") for part in ("MPI1", "NBC", "RMA")}
