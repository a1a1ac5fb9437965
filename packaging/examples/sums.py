"""Sums over a pool of workers. Run it with `mpiexec -n 3 python -m mpi4py.futures sums.py`."""

from mpi4py import MPI
from mpi4py.futures import MPIPoolExecutor

if __name__ == "__main__":
    assert MPI.Get_library_version().startswith("Tutti")
    with MPIPoolExecutor(2) as pool:
        assert sum(pool.map(abs, range(-9, 0))) == 45
