"""Passes arrays of the library that the argument names, cupy or torch, through mpi4py on two ranks."""

import importlib
import sys
from typing import Any, TypeAlias

Array: TypeAlias = Any

mpi: Any = importlib.import_module("mpi4py.MPI")
world = mpi.COMM_WORLD
assert mpi.Get_library_version().startswith("Tutti")
# Only now does anything load CUDA.
library: Any = importlib.import_module(sys.argv[1])
where = {"device": "cuda"} if sys.argv[1] == "torch" else {}


def ramp(length: int, kind: str, factor: int) -> Array:
    """Multiples of `factor`, finished on the device."""
    array = library.arange(length, dtype=getattr(library, kind), **where) * factor
    (library.cuda if where else library.cuda.Device()).synchronize()
    return array


def check(seen: Array, expected: Array) -> None:
    """Compares on the device."""
    assert bool((seen == expected).all()), (seen, expected)


for kind in ("int32", "float32", "float64"):
    for length in (1, 1000, 3_000_000):
        own, other = ramp(length, kind, world.rank + 1), ramp(length, kind, 0)
        world.Sendrecv(own, 1 - world.rank, recvbuf=other)
        check(other, ramp(length, kind, 2 - world.rank))
        world.Allreduce(own, other)
        check(other, ramp(length, kind, 3))
        world.Bcast(own, root=1)
        check(own, ramp(length, kind, 2))

matrix = ramp(4096 * 8, "float64", world.rank + 1)
column = mpi.DOUBLE.Create_vector(4096, 1, 8).Commit()
world.Bcast([matrix, 1, column], root=0)
check(matrix[::8], ramp(4096, "float64", 8))
check(matrix[1::8], ramp(4096, "float64", 8 * (world.rank + 1)) + world.rank + 1)
