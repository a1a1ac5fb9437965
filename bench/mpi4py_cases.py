"""Times mpi4py on two ranks, with NumPy buffers and with pickled objects. It prints what harness.c does."""

import time
import zlib
from collections.abc import Callable
from functools import partial

import numpy
from mpi4py import MPI
from numpy.typing import NDArray

WORLD = MPI.COMM_WORLD
PEER = 1 - WORLD.rank
SAMPLES, SAMPLE_SECONDS = 5, 0.005

Array = NDArray[numpy.float64]


def bounce_buffer(data: Array) -> Array:
    for sender in range(2):
        if WORLD.rank == sender:
            WORLD.Send(data, PEER)
        else:
            WORLD.Recv(data, PEER)
    return data


def bounce_object(value: object) -> object:
    for sender in range(2):
        if WORLD.rank == sender:
            WORLD.send(value, PEER)
        else:
            value = WORLD.recv(source=PEER)
    return value


def sum_buffers(data: Array, total: Array) -> Array:
    WORLD.Allreduce(data, total)
    return total


def batch(work: Callable[[], object], repeats: int) -> float:
    """The slower rank's seconds."""
    WORLD.Barrier()
    began = time.perf_counter()
    for _ in range(repeats):
        work()
    return float(WORLD.allreduce(time.perf_counter() - began, MPI.MAX))


def case(name: str, work: Callable[[], object]) -> None:
    result = work()
    digests = WORLD.gather(zlib.crc32(result.tobytes() if isinstance(result, numpy.ndarray) else repr(result).encode()))
    repeats = 1
    while batch(work, repeats) < SAMPLE_SECONDS:
        repeats *= 2
    samples = [batch(work, repeats) / repeats for _ in range(SAMPLES)]
    if WORLD.rank == 0:
        print(name, digests, sep="\t")
        for seconds in samples:
            print(name, seconds, 0, 0, sep="\t")


for size in 8, 4096, 2 << 20:
    numbers = numpy.arange(size // 8, dtype=numpy.float64) + WORLD.rank
    case(f"buffer-roundtrip/{size}", partial(bounce_buffer, numbers.copy()))
    case(f"buffer-allreduce/{size}", partial(sum_buffers, numbers, numbers.copy()))
    case(f"object-roundtrip/{size}", partial(bounce_object, numbers))
record = {"step": 7, "name": "pressure", "bounds": [0.5, 1.5]}
case("object-roundtrip/record", partial(bounce_object, record))
case("object-allgather/record", partial(WORLD.allgather, record))
case("object-allreduce/integer", partial(WORLD.allreduce, WORLD.rank))
