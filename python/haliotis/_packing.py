"""Lays out a call's arguments and results in bytes, as `libc/guest/start/function.c` reads them."""

import math
import struct
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ._arguments import Argument, Passing

_HEADER = struct.Struct("<6Q")
_WORD = 8
#: The exit status of a job whose function has returned.
_RETURNED = 251
#: A pointer is four times an offset, plus what it counts from.
_IN_BLOCK, _IN_FILE = 1, 2
#: The optimiser may check a few neighbouring accesses as one, also at the end of the last array.
_PADDING = bytes(256)


@dataclass
class Request:
    description: bytes
    rows: bytearray
    count: int
    result_size: int
    status: int = _RETURNED


class Layout:
    """The last argument is the room for the function's return value."""

    def __init__(self, arguments: Sequence[Argument], count: int) -> None:
        self._arguments, self._count = arguments, count
        self._offsets = [0] * len(arguments)
        self._end = _WORD * len(arguments)
        self._row_start = self._place(Passing.COPIED)
        self._end += _WORD
        self._results_start = self._place(Passing.INPUT)
        self._row_end = self._place(Passing.UPDATED)
        self._block_size = self._place(Passing.OUTPUT)
        self._end = _HEADER.size + self._row_start
        self._place(Passing.SHARED)

    def request(self) -> Request:
        row_size = self._row_end - self._row_start
        rows = bytearray((row_size - _WORD) * self._count)
        pointers: list[int] = []
        pieces: dict[Passing, list[Any]] = {Passing.COPIED: [], Passing.SHARED: []}
        for index, argument in enumerate(self._arguments):
            passing, array, offset = argument.passing, argument.array, self._offsets[index]
            if passing == Passing.SEED:
                offset = self._row_start
            base = _IN_FILE if passing == Passing.SHARED else _IN_BLOCK
            pointers.append(0 if passing == Passing.NULL else 4 * offset + base)
            if array is not None and passing in pieces:
                pieces[passing] += [np.ascontiguousarray(array), bytes(-array.nbytes % _WORD)]
            elif array is not None:
                self._view(rows, self._row_start + _WORD, index)[...] = array
        header = _HEADER.pack(
            len(pointers),
            self._row_start,
            row_size,
            self._results_start,
            self._block_size,
            _RETURNED,
        )
        table = np.array(pointers, "<u8").tobytes()
        parts = [header, table, *pieces[Passing.COPIED], *pieces[Passing.SHARED], _PADDING]
        return Request(b"".join(parts), rows, self._count, self._block_size - self._results_start)

    def result(self, results: bytearray, index: int) -> NDArray[Any]:
        """What the rows left in an argument."""
        argument = self._arguments[index]
        if self._count and _has_gap(argument):
            size = _size(argument)
            start = self._offsets[index] - self._results_start + size
            rows = np.frombuffer(results, np.uint8).reshape(self._count, -1)
            gaps = rows[:, start : start + -size % _WORD + _WORD]
            if gaps.any():
                raise ValueError(
                    f"row {gaps.any(axis=1).argmax()} wrote past the end of "
                    f"`{argument.parameter}`, whose shape is {argument.shape}; give it more room"
                )
        return self._view(results, self._results_start, index).copy()

    def _place(self, passing: Passing) -> int:
        """Gives room to the arguments that are passed in this way, and returns where it ends."""
        for index, argument in enumerate(self._arguments):
            if argument.passing == passing:
                size = _size(argument)
                self._offsets[index] = self._end
                self._end += size + -size % _WORD + _WORD * _has_gap(argument)
        return self._end

    def _view(self, buffer: bytearray, start: int, index: int) -> NDArray[Any]:
        """An argument in every row of a buffer, whose rows hold the block from `start` on."""
        argument = self._arguments[index]
        shape, dtype = (self._count, *argument.shape), argument.parameter.dtype
        if 0 in shape:
            return np.zeros(shape, dtype)
        rows = np.frombuffer(buffer, np.uint8).reshape(self._count, -1)
        offset = self._offsets[index] - start
        return rows[:, offset : offset + _size(argument)].view(dtype).reshape(shape)


def _size(argument: Argument) -> int:
    return argument.parameter.dtype.itemsize * math.prod(argument.shape)


def _has_gap(argument: Argument) -> bool:
    """Zeros follow each array that comes back, and show whether the function wrote past it."""
    is_array = bool(argument.parameter.dimensions)
    return is_array and argument.passing in (Passing.UPDATED, Passing.OUTPUT)
