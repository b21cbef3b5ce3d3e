"""Times calls from Python beside ctypes in a multiprocessing pool, and beside the command line.

`build FOLDER [FLAG...]` builds all that `measure FOLDER [ROWS...]` needs, so that can run on a
machine without compilers. The function is the example's loss, with enough steps to take about 1 ms.
"""

import ctypes
import multiprocessing
import os
import pickle
import statistics
import subprocess
import sys
import time
from collections.abc import Callable
from functools import partial
from multiprocessing.pool import Pool
from pathlib import Path
from typing import Any

import numpy as np

import haliotis

HERE = Path(__file__).resolve().parent
MODEL = HERE.parents[1] / "examples/python/epidemic.c"
STEPS = "-DSTEPS_PER_DAY=550"
OBSERVED = np.linspace(0, 0.1, 100)
CORES = len(os.sched_getaffinity(0))
#: The command line is only compared with a batch of at least so many rows.
LARGE = 1_000_000


def build(*flags: str) -> None:
    # This model is three times slower with gcc -O2.
    subprocess.run(
        ["gcc", "-O3", "-shared", "-fPIC", STEPS, MODEL, "-lm", "-o", "native.so"], check=True
    )
    command = ["cargo-haliotis", "build", HERE / "command.c", MODEL, STEPS, *flags, "-o", "runner"]
    subprocess.run(command, check=True)
    loss = haliotis.function(MODEL, "loss", flags=[STEPS, *flags])
    add = haliotis.function(HERE / "trivial.c", "add", flags=flags)
    Path("functions.pickle").write_bytes(pickle.dumps((loss, add)))


def native_losses(points: np.ndarray) -> np.ndarray:
    loss = ctypes.CDLL("./native.so").loss
    loss.restype, loss.argtypes = ctypes.c_double, [ctypes.c_void_p, ctypes.c_int, ctypes.c_void_p]
    first, size, observed = points.ctypes.data, points.strides[0], OBSERVED.ctypes.data
    rows = range(len(points))
    return np.array([loss(first + row * size, len(OBSERVED), observed) for row in rows])


def timed(call: Callable[[], Any], seconds: float = 0) -> tuple[float, Any]:
    """The median time of as many calls as start within so many seconds, and the last result."""
    times: list[float] = []
    while not times or sum(times) < seconds:
        started = time.perf_counter()
        result = call()
        times.append(time.perf_counter() - started)
    return statistics.median(times), result


def command_line(points: np.ndarray) -> tuple[float, np.ndarray]:
    np.savetxt("points.csv", points, "%.17g", ",", header="a,b,c", comments="")
    OBSERVED.tofile("observed")
    command = ["./runner", "--table", "points.csv", "--file", "observed", "--", "{a}", "{b}", "{c}"]
    seconds, printed = timed(lambda: subprocess.check_output(command))
    return seconds, np.array(printed.split(), float)


def in_pool(pool: Pool, points: np.ndarray) -> np.ndarray:
    return np.concatenate(pool.map(native_losses, np.array_split(points, 4 * CORES), 1))


def generation(rows: str) -> None:
    """Has a process of its own, so that the first call finds no device open."""
    points = np.random.default_rng(1).uniform(0.05, 0.9, (int(rows), 3))
    with multiprocessing.get_context("fork").Pool(CORES) as pool:
        runs = {"pool": timed(partial(in_pool, pool, points), 1)}
    if len(points) >= LARGE:
        runs["command line"] = command_line(points)
    loss, _ = pickle.loads(Path("functions.pickle").read_bytes())
    call = partial(loss, points, len(OBSERVED), OBSERVED)
    runs["first call"], runs["later calls"] = timed(call), timed(call, 4)
    if len(points) < LARGE:
        runs["cpu alone"] = timed(partial(call, device="cpu"), 1)
    if not all(np.array_equal(runs["pool"][1], values) for _, values in runs.values()):
        sys.exit(f"the results of {rows} rows differ")
    cells = (f"{name} {seconds:.3f} s" for name, (seconds, _) in runs.items())
    print(f"{len(points):>9,} rows on {CORES} cores:", ", ".join(cells))


def measure(*sizes: str) -> None:
    _, add = pickle.loads(Path("functions.pickle").read_bytes())
    seconds, _ = timed(partial(add, np.arange(1000.0), 1, device="cpu"), 1)
    print(f"1,000 trivial rows on the CPU: {1000 * seconds:.2f} ms", flush=True)
    for rows in sizes or ["1000", "10000", "100000"]:
        subprocess.run(
            [sys.executable, HERE / "generations.py", "generation", ".", rows], check=True
        )


if __name__ == "__main__":
    action, folder, *rest = sys.argv[1:]
    os.chdir(folder)
    {"build": build, "measure": measure, "generation": generation}[action](*rest)
