"""The Intel MPI Benchmarks, as Intel's wheel ships them: built for the MPICH ABI, which Open MPI lacks."""

import re
from collections.abc import Iterator

from suites import HERE

OPTIONS = ["-msglen", str(HERE / "imb-sizes.txt"), "-iter", "1000,20,200"]
TIMES = ["t_pure[usec]", "t_max[usec]", "t[usec]"]  # the column that counts is the first of these that a table has


def read(output: str) -> Iterator[tuple[str, float]]:
    """Each case in IMB's tables, and its seconds."""
    for table in output.split("# Benchmarking ")[1:]:
        name = table.split()[0] + ("-aggregate" if "MODE: AGGREGATE" in table else "")
        heading = re.search(r"^ *(?:#bytes +)?#repetitions.*", table, re.MULTILINE)
        columns = heading[0].split() if heading else []
        column = next((column for column in TIMES if column in columns), None)
        for line in re.findall(r"^[\d. ]+$", table, re.MULTILINE):
            row = dict(zip(columns, line.split(), strict=False))
            # IMB prints hundredths of a microsecond, so a time under half of one shows as 0.
            if column in row and column and row.get("#bytes") != "0":
                yield name + (f"/{row['#bytes']}" if "#bytes" in row else ""), max(float(row[column]), 0.005) * 1e-6
