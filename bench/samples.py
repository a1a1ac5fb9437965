"""What has been measured of one suite, and the comparison of like with like."""

import statistics
from dataclasses import dataclass, field

FAR = 180e-9  # a cache line's round trip above this crosses chiplets or sockets

ByDistance = dict[str, dict[str, list[float]]]  # one case's figures, by distance and library
Rows = dict[str, tuple[str, dict[str, float]]]  # by case: the distance, and each library's median


def distance_of(round_trip: float) -> str:
    return "" if round_trip == 0 else "far" if round_trip > FAR else "near"


def libraries_in(by_distance: ByDistance) -> set[str]:
    return {name for row in by_distance.values() for name in row}


@dataclass
class Samples:
    figures: dict[str, ByDistance] = field(default_factory=dict)
    digests: dict[str, dict[str, str]] = field(default_factory=dict)

    def add(self, library: str, case: str, fields: list[str]) -> None:
        """Takes one line of a job's output. A sample during which the cores moved counts at neither distance."""
        if len(fields) == 1:
            self.digests.setdefault(case, {})[library] = fields[0]
        elif len(fields) == 3:
            before, after = (distance_of(float(end)) for end in fields[1:])
            row = self.figures.setdefault(case, {}).setdefault(before if before == after else "moving", {})
            row.setdefault(library, []).append(float(fields[0]))

    def forget(self, library: str) -> None:
        for by_distance in self.figures.values():
            for row in by_distance.values():
                row.pop(library, None)

    def rows(self) -> Rows:
        """Each case's medians at a distance where all who reached the case were sampled; none if there is none."""
        rows: Rows = {}
        for case, by_distance in self.figures.items():
            names = libraries_in(by_distance)
            whole = [(at, row) for at, row in by_distance.items() if at != "moving" and row and names <= set(row)]
            distance, row = max(whole, key=lambda item: min(map(len, item[1].values())), default=("?", {}))
            rows[case] = distance, {who: statistics.median(figures) for who, figures in row.items()}
        return rows

    def lacking(self, library: str) -> list[str]:
        """The cases that cannot be compared yet, and that `library` has not run at both distances."""
        return [
            case
            for case, (_, row) in self.rows().items()
            if not row
            and library in libraries_in(self.figures[case])
            and any(library not in self.figures[case].get(distance, {}) for distance in ("near", "far"))
        ]
