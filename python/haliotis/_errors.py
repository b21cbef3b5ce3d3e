"""The package's exceptions and its warning."""

import os
import sys
import warnings
from collections.abc import Iterable
from typing import NamedTuple

_LIMITS = {"out-of-fuel": "fuel", "stack-overflow": "stack", "output-limit": "max_output"}
_STDERR_SHOWN = 2000


class BuildError(Exception):
    """The C does not build. The message has the compiler's words."""


class HaliotisWarning(UserWarning):
    """Something that a build or a runner would print as a warning."""


class Frame(NamedTuple):
    """A place in the C source."""

    function: str
    file: str
    line: int


class JobError(Exception):
    """A C function did not return. `index` is the first such row, from 0.

    `outcome` and `status` are as in a runner's results. `backtrace` has the innermost frame first.
    """

    def __init__(
        self,
        index: int,
        outcome: str,
        status: int,
        backtrace: list[Frame],
        stderr: str,
        hint: str = "",
    ) -> None:
        super().__init__(index, outcome, status, backtrace, stderr, hint)
        self.index, self.outcome, self.status = index, outcome, status
        self.backtrace, self.stderr = backtrace, stderr
        self._hint = f"`{_LIMITS[outcome]}=` raises the limit" if outcome in _LIMITS else hint

    def __str__(self) -> str:
        ending = f"exit({self.status})" if self.outcome == "exit" else self.outcome
        frames = enumerate(self.backtrace)
        lines = [
            f"row {self.index} ended in {ending}",
            *(f"  #{depth} {name} at {file}:{line}" for depth, (name, file, line) in frames),
            self.stderr[-_STDERR_SHOWN:].rstrip(),
            self._hint and f"hint: {self._hint}",
        ]
        return "\n".join(filter(None, lines))


def warn(messages: Iterable[str]) -> None:
    """Attributes the warnings to the first caller outside the package."""
    for message in messages:
        level, frame = 1, sys._getframe()
        while frame.f_back and frame.f_code.co_filename.startswith(os.path.dirname(__file__)):
            level, frame = level + 1, frame.f_back
        warnings.warn(message, HaliotisWarning, stacklevel=level)
