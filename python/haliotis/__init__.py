"""Runs unmodified C on thousands of inputs at once, on a GPU or on the CPU's cores.

`build` and `load` give a `Program`, whose `run` returns a DataFrame with a row for each job.
`function` gives a `Function`, which calls one C function for each row of NumPy arrays.
`NOTICES` has the licences of the C library that goes into every program.
"""

from ._arguments import SEED, out, shared
from ._errors import BuildError, Frame, HaliotisWarning, JobError
from ._function import Function, function
from ._native import NOTICES, VERSION
from ._program import Program, build, load

__version__ = VERSION
__all__ = [
    "NOTICES",
    "SEED",
    "BuildError",
    "Frame",
    "Function",
    "HaliotisWarning",
    "JobError",
    "Program",
    "build",
    "function",
    "load",
    "out",
    "shared",
]
