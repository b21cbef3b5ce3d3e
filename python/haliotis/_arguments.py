"""Checks a call's arguments against the C function's parameters, and decides how each is passed."""

import enum
import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

#: NumPy's type for each of C's that a parameter can have.
DTYPES = {
    "_Bool": "?",
    "char": "i1",
    "signed char": "i1",
    "unsigned char": "u1",
    "short": "i2",
    "unsigned short": "u2",
    "int": "i4",
    "unsigned": "u4",
    "long": "i8",
    "unsigned long": "u8",
    "float": "f4",
    "double": "f8",
    "float _Complex": "c8",
    "double _Complex": "c16",
}


class Passing(enum.Enum):
    NULL = enum.auto()
    SEED = enum.auto()
    #: One value that every job has a copy of.
    COPIED = enum.auto()
    #: One array that all jobs read in place.
    SHARED = enum.auto()
    #: A row for each job. The last two come back from it, and the very last is not sent.
    INPUT = enum.auto()
    UPDATED = enum.auto()
    OUTPUT = enum.auto()


#: As the argument for an `int` or a `long`, this gives each row its own seed, from 1 to 2**31 - 1.
SEED = Passing.SEED


@dataclass(frozen=True)
class Out:
    shape: tuple[int, ...]


@dataclass(frozen=True)
class Shared:
    array: ArrayLike


def out(*shape: int | Sequence[int]) -> Out:
    """An array of zeros for the function to fill, which the call then returns for every row.

    With no shape it has the one that C declares, as in `double y[3]`, or else holds one value.
    """
    sizes = np.hstack([np.zeros(0, int), *shape])
    if sizes.dtype.kind not in "iu" or (sizes < 0).any():
        raise ValueError(f"a shape is made of whole numbers from 0, not {shape}")
    return Out(tuple(sizes.tolist()))


def shared(array: ArrayLike) -> Shared:
    """Passes the whole array to every row. It is stored once, and cannot be written to."""
    return Shared(array)


@dataclass(frozen=True)
class Parameter:
    name: str
    scalar: str
    #: What stands between each pair of an array's brackets. A pointer has one empty pair.
    dimensions: Sequence[str]
    is_const: bool

    def __str__(self) -> str:
        sizes = "".join(f"[{size}]" for size in self.dimensions)
        declarator = f"*{self.name}" if sizes == "[]" else self.name + sizes
        return f"{'const ' if self.is_const and sizes else ''}{self.scalar} {declarator}"

    @property
    def dtype(self) -> np.dtype[Any]:
        return np.dtype(DTYPES[self.scalar])


@dataclass
class Argument:
    parameter: Parameter
    passing: Passing
    #: What one job sees.
    shape: tuple[int, ...] = ()
    #: For `INPUT` and `UPDATED`, its first axis runs over the rows.
    array: NDArray[Any] | None = None
    #: The caller's own array, which gets the function's changes.
    original: NDArray[Any] | None = None


def bind(
    name: str, parameters: Sequence[Parameter], values: Sequence[Any], count: int | None
) -> tuple[list[Argument], int | None]:
    """Also returns the number of rows, which is `None` for a single call with no axis of rows."""
    if len(values) != len(parameters):
        raise TypeError(
            f"{name}({', '.join(map(str, parameters))}) takes {len(parameters)} "
            f"argument{'s' * (len(parameters) != 1)}, not {len(values)}"
        )
    arguments = [_bind_one(*pair) for pair in zip(parameters, values, strict=True)]
    lengths = {} if count is None else {"count": count}
    for argument in arguments:
        if argument.passing in (Passing.INPUT, Passing.UPDATED) and argument.array is not None:
            lengths[argument.parameter.name] = len(argument.array)
    if len(set(lengths.values())) > 1:
        raise ValueError(
            "the arguments differ in their number of rows: "
            + ", ".join(f"`{name}` has {length}" for name, length in lengths.items())
            + "; pass an array that is the same for all rows as haliotis.shared(array)"
        )
    count = next(iter(lengths.values()), None)
    for argument in arguments:
        _settle_writable(argument, count)
        _settle_shape(argument, arguments)
    return arguments, count


def _bind_one(parameter: Parameter, value: Any) -> Argument:
    depth = len(parameter.dimensions)
    if value is SEED:
        if depth or parameter.dtype.kind not in "iu" or parameter.dtype.itemsize < 4:
            raise TypeError(f"SEED is for an int or a long, not for `{parameter}`")
        return Argument(parameter, Passing.SEED)
    if isinstance(value, Out):
        if not depth or parameter.is_const:
            raise TypeError(
                f"`{parameter}` cannot be an output, which needs a pointer without const"
            )
        return Argument(parameter, Passing.OUTPUT, value.shape)
    if value is None and depth:
        return Argument(parameter, Passing.NULL)
    is_shared = isinstance(value, Shared)
    value = value.array if is_shared else value
    array = _converted(parameter, value)
    if array.ndim < min(depth, 1) or (is_shared and array.ndim > 0 and not depth):
        raise ValueError(f"`{parameter}` needs {'an array' if depth else 'one number'}")
    if not depth and array.ndim > 1:
        raise ValueError(f"`{parameter}` takes a number or one for each row, not {array.shape}")
    if array.ndim > depth and not is_shared:
        is_writable = depth and not parameter.is_const and _is_numbers(value)
        original = value if is_writable else None
        passing = Passing.UPDATED if is_writable else Passing.INPUT
        return Argument(parameter, passing, array.shape[1:], array, original)
    if not depth or (isinstance(value, str | bytes) and not parameter.is_const and not is_shared):
        return Argument(parameter, Passing.COPIED, array.shape, array)
    original = value if not is_shared and not parameter.is_const and _is_numbers(value) else None
    return Argument(parameter, Passing.SHARED, array.shape, array, original)


def _is_numbers(value: Any) -> bool:
    return isinstance(value, np.ndarray) and value.dtype.kind in "biufc"


def _converted(parameter: Parameter, value: Any) -> NDArray[Any]:
    dtype = parameter.dtype
    takes_text = len(parameter.dimensions) == 1 and parameter.scalar.endswith("char")
    if takes_text and isinstance(value, str | bytes):
        return np.frombuffer((value.encode() if isinstance(value, str) else value) + b"\0", dtype)
    if np.ma.is_masked(value):
        raise ValueError(f"the argument for `{parameter}` has masked values; fill them")
    try:
        array = np.asarray(value)
    except ValueError as error:
        raise ValueError(f"the rows for `{parameter}` differ in length; pad them") from error
    kind = array.dtype.kind
    is_texts = (
        array.ndim == 1 and kind in "OSUT" and all(isinstance(it, str | bytes) for it in array)
    )
    if takes_text and is_texts:
        texts = np.array([it.encode() if isinstance(it, str) else it for it in array], dtype=bytes)
        return texts.astype(f"S{texts.itemsize + 1}")[:, None].view(dtype)
    if kind not in "biufc" or (kind == "c" and dtype.kind != "c"):
        what = type(value).__name__ if array.ndim == 0 else f"an array of {array.dtype}"
        raise TypeError(f"`{parameter}` cannot take {what}")
    if array.dtype == dtype:
        return array
    with np.errstate(invalid="ignore"):
        converted = array.astype(dtype)
    if dtype.kind in "biu" and (changed := converted != array).any():
        raise ValueError(f"`{parameter}` cannot hold {array[changed].flat[0]}")
    return converted


def _settle_writable(argument: Argument, count: int | None) -> None:
    """One array for a pointer without const may be meant for results, which must not be lost."""
    if argument.passing != Passing.SHARED or argument.original is None or argument.array is None:
        return
    if count is not None:
        raise ValueError(
            f"`{argument.parameter}` may be written to, but got one array for all {count} rows; "
            "pass haliotis.out(size) for results, or haliotis.shared(array) if it is only read"
        )
    argument.passing = Passing.UPDATED
    argument.array, argument.original = argument.array[None], argument.original[None]


def _settle_shape(argument: Argument, arguments: Sequence[Argument]) -> None:
    """Compares an array with the sizes that C declares. One that is a parameter is a least size."""

    def size(text: str) -> int | None:
        named = next((other for other in arguments if other.parameter.name == text), None)
        if named is not None and named.array is not None:
            return int(named.array.max(initial=0))
        return int(text) if text.isdecimal() else None

    dimensions, shape = argument.parameter.dimensions, argument.shape
    if not any(dimensions) or argument.passing == Passing.NULL:
        return
    sizes = [size(text) for text in dimensions]
    known = tuple(size for size in sizes if size is not None)
    if argument.passing == Passing.OUTPUT and not shape:
        argument.shape = known
        return
    if len(shape) == len(sizes):
        suits = all(
            size in (None, length) or (axis == 0 and not text.isdecimal() and length > (size or 0))
            for axis, (text, size, length) in enumerate(zip(dimensions, sizes, shape, strict=True))
        )
    else:
        suits = math.prod(shape) >= math.prod(known)
    if not suits:
        wanted = ", ".join("any" if size is None else str(size) for size in sizes)
        raise ValueError(
            f"`{argument.parameter}` needs the shape ({wanted}) in each row, not {shape}"
        )
