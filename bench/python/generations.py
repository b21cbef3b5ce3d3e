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
from pathlib import Path
from typing import Any

import numpy as np

import haliotis

HERE = Path(__file__).resolve().parent
MODEL = HERE.parents[1] / "examples/python/epidemic.c"
STEPS = "-DSTEPS_PER_DAY=250"
OBSERVED = np.linspace(0, 0.1, 100)
CORES = len(os.sched_getaffinity(0))
#: The command line is only compared with a batch of at least so many rows.
LARGE = 1_000_000


def build(*flags: str) -> None:
    subprocess.run(
        ["gcc", "-O2", "-shared", "-fPIC", STEPS, MODEL, "-lm", "-o", "native.so"], check=True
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


def measure(*sizes: str) -> None:
    with multiprocessing.get_context("fork").Pool(CORES) as pool:
        loss, add = pickle.loads(Path("functions.pickle").read_bytes())
        for device in ("cpu", "auto"):
            seconds, _ = timed(partial(add, np.arange(1000.0), 1, device=device), 1)
            print(f"1,000 trivial rows on {device}: {1000 * seconds:.2f} ms")

        def in_pool(points: np.ndarray) -> np.ndarray:
            return np.concatenate(pool.map(native_losses, np.array_split(points, 4 * CORES), 1))

        print(f"seconds for a generation on {CORES} cores; the first call opens the devices")
        for rows in map(int, sizes or [1000, 10_000, 100_000]):
            points = np.random.default_rng(rows).uniform(0.05, 0.9, (rows, 3))
            times, results = {}, {}
            if rows >= LARGE:
                times["command line"], results["command line"] = command_line(points)
            times["pool"], results["pool"] = timed(partial(in_pool, points), 1)
            with pickle.loads(pickle.dumps(loss)) as copy:
                call = partial(copy, points, len(OBSERVED), OBSERVED)
                times["first"], results["first"] = timed(call)
                times["warm"], results["warm"] = timed(call, 1)
            if not all(np.array_equal(results["pool"], values) for values in results.values()):
                sys.exit(f"the results of {rows} rows differ")
            cells = (f"{name} {seconds:.3f}" for name, seconds in times.items())
            print(f"{rows:>9,} rows:", ", ".join(cells), f"({times['pool'] / times['warm']:.2f}x)")


if __name__ == "__main__":
    action, folder, *rest = sys.argv[1:]
    os.chdir(folder)
    {"build": build, "measure": measure}[action](*rest)
