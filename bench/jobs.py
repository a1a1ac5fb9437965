"""Building a suite's program for one library, and running it."""

import hashlib
import json
import os
import signal
import subprocess
import sys
import time
from dataclasses import dataclass
from pathlib import Path

import imb
from libraries import CACHE, Library, install, python_with_mpi4py
from suites import HERE, Suite, listed


class TuttiFailed(Exception):
    """Tutti did not finish a suite, or got a wrong result."""


@dataclass
class Orders:
    seed: int
    limit: int  # seconds, after which a job is ended
    cases: str  # a regular expression for those to time


def compile_once(compiler: str, sources: list[Path], flags: list[str], headers: list[Path]) -> str:
    """A program that is kept in the cache until one of its inputs changes."""
    inputs = repr([compiler, flags, [path.read_bytes() for path in sources + headers]])
    program = CACHE / "programs" / hashlib.sha256(inputs.encode()).hexdigest()[:16]
    if not program.exists():
        program.parent.mkdir(parents=True, exist_ok=True)
        subprocess.run([compiler, *sources, "-o", program, *flags], capture_output=True, text=True, check=True)
    return str(program)


def build_floor() -> str:
    return compile_once("cc", [HERE / "floor.c"], ["-O2", "-march=native"], [])


def build_rust() -> str:
    """The program in rust/, whose cases are those of groups/rust.c. It holds the working tree's engine."""
    command = ["cargo", "build", "--release", "--package", "tutti-bench", "--message-format", "json-render-diagnostics"]
    built = subprocess.run(command, cwd=HERE, stdout=subprocess.PIPE, text=True)
    if built.returncode != 0:
        raise TuttiFailed("cannot build the Rust cases")
    return next(path for line in built.stdout.splitlines() if (path := str(json.loads(line).get("executable") or "")))


def build(library: Library, suite: Suite) -> str | None:
    """The suite's program, or None for a peer that lacks a function that it calls, or the ABI that it needs."""
    prefix = library.prefix
    if suite.script:
        return str(suite.script)
    if suite.imb:
        install("intel")
        return str(CACHE / "intel/bin" / suite.imb) if (prefix / "lib/libmpi.so.12").exists() else None
    if suite.groups == ["rust"] and library.name == "tutti":
        return build_rust()
    groups = [HERE / "groups" / f"{group}.c" for group in suite.groups]
    sources = [HERE / "harness.c", *groups, *(HERE / name for path in groups for name in listed(path, "sources"))]
    abi = [f"-I{prefix}/include/abi", "-lmpi_abi"] if suite.standard_abi and library.name == "tutti" else ["-lmpi"]
    flags = ["-O3", "-pthread", f"-L{prefix}/lib", f"-Wl,-rpath,{prefix}/lib", *abi, f"-I{prefix}/include"]
    compiler = "cc"
    if fortran := [path for group in suite.groups for path in HERE.glob(f"groups/{group}.f90")]:
        if not (prefix / "lib/libmpifort.so").exists():
            return None
        compiler, sources, flags = "gfortran", sources + fortran, ["-lmpifort", *flags]
    try:
        return compile_once(compiler, sources, flags, sorted([*HERE.rglob("*.h"), *prefix.glob("include/**/mpi*.h")]))
    except subprocess.CalledProcessError as failure:
        if library.name == "tutti":
            raise TuttiFailed(failure.stderr) from None
        print(f"{library.name} cannot build {' '.join(suite.groups)}: {failure.stderr[:300]}", file=sys.stderr)
        return None


def environment(library: Library, suite: Suite, orders: Orders) -> dict[str, str]:
    env = {**os.environ, **library.env.get("all", {}), **library.env.get(suite.mode, {}), "BENCH_CASES": orders.cases}
    env["PATH"] = f"{library.prefix}/bin:{env['PATH']}"
    if suite.mode == "crowded" or suite.groups == ["nothing"]:
        env["BENCH_CROWDED"] = "1"
    if suite.script or suite.imb:
        env["LD_LIBRARY_PATH"] = f"{library.prefix}/lib"
    return env


def run(library: Library, suite: Suite, command: list[str], orders: Orders) -> tuple[str, bool]:
    """A job's output, and whether it ended well. A peer keeps what it finished; Tutti failing ends the suite."""
    job = subprocess.Popen(
        [f"{library.prefix}/bin/mpiexec", "-n", str(suite.ranks), *command],
        env=environment(library, suite, orders),
        text=True,
        start_new_session=True,
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
    )
    try:
        out, err = job.communicate(timeout=orders.limit)
    except subprocess.TimeoutExpired:
        os.killpg(job.pid, signal.SIGTERM)
        out, err = job.communicate()[0], f"cut off after {orders.limit} s"
    if job.returncode != 0:
        message = f"{library.name} failed on {' '.join(suite.groups) or command[0]}: {err.strip()[:300]}"
        if library.name == "tutti":
            raise TuttiFailed(message)
        print(message, file=sys.stderr)
    return out, job.returncode == 0


def distance() -> str:
    return subprocess.run([build_floor(), "distance"], capture_output=True, text=True, check=True).stdout.strip()


def launch(library: Library, program: str, suite: Suite, orders: Orders) -> list[list[str]]:
    """One job's results, as the fields of the lines that harness.c describes."""
    if suite.imb:
        before, (out, _), after = distance(), run(library, suite, [program, *imb.OPTIONS], orders), distance()
        return [[case, str(seconds), before, after] for case, seconds in imb.read(out)]
    runner = [str(python_with_mpi4py())] if suite.script else []
    began = time.perf_counter()
    out, ended_well = run(library, suite, [*runner, program, "-s", str(orders.seed), *suite.groups], orders)
    if suite.groups == ["nothing"] and ended_well:
        return [[f"launch-to-exit/{suite.ranks}-ranks", str(time.perf_counter() - began), "0", "0"]]
    return [line.split("\t") for line in out.splitlines()]
