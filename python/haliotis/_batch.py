"""One batch of a program: keywords in, DataFrames out."""

import os
import re
from collections.abc import Iterable, Mapping
from contextlib import ExitStack
from typing import Any

import numpy as np
import pandas as pd

from . import _native
from ._options import CallOptions, Files, as_list, as_path, as_text, runner_options

Pattern = str | re.Pattern[str]
Column = dict[str, bytes | list[bytes]]

_OUTPUTS = ["stdout", "stderr", "files", "backtrace"]


class RunOptions(CallOptions, total=False):
    """What makes the jobs of `Program.run`, and what is kept of them."""

    table: pd.DataFrame | Mapping[str, Any]
    inputs: Iterable[str | bytes] | Iterable[os.PathLike[str]] | os.PathLike[str]
    count: int
    grid: Mapping[str, str | Iterable[object]]
    sample: int
    vary: Mapping[str, str | tuple[float, float]]
    repeat: int
    only: str | Iterable[int]
    shard: str
    templates: Files
    env: Mapping[str, object]
    argv0: str
    ok_status: str | Iterable[int]
    extract: Mapping[str, Pattern | tuple[str, Pattern]]
    output: bool


class Batch:
    def __init__(self, arguments: Iterable[object], keywords: Mapping[str, Any]) -> None:
        options = {name: value for name, value in keywords.items() if value is not None}
        if len(sources := [name for name in ("table", "inputs", "count") if name in options]) > 1:
            raise ValueError(f"give either `{sources[0]}` or `{sources[1]}`, not both")
        if not sources and not {"grid", "sample", "repeat"} & options.keys():
            options["count"] = 1
        self.keeps_output: bool = options.pop("output", not options.get("extract"))

        #: The table or the inputs, whose columns the results repeat.
        self._given: pd.DataFrame | None = None
        names: list[str] = []
        columns: list[Column] = []
        paths: list[str] = []
        if "table" in options:
            self._given = _as_frame(options.pop("table"))
            names = [str(name) for name in self._given.columns]
            columns = [_column(values) for _, values in self._given.items()]
        elif "inputs" in options:
            inputs = as_list(options.pop("inputs"))
            if inputs and all(isinstance(item, os.PathLike) for item in inputs):
                paths = [as_path(path) for path in inputs]
            else:
                columns = [{"texts": [_standard_input(item) for item in inputs]}]
                self._given = pd.DataFrame({"input": inputs})

        with ExitStack() as cleanup:
            line = [*_named_options(options), *runner_options(options, cleanup), *paths]
            line += ["--", *map(as_text, as_list(arguments))]
            self.native = _native.Batch(line, names, columns)
        self._header = self.native.header + (_OUTPUTS if self.keeps_output else [])
        if clashes := [name for name in _OUTPUTS if self._header.count(name) > 1]:
            raise ValueError(f"two columns would be called {clashes[0]!r}; rename one")

    def frame(self, columns: list[tuple[str, Any]]) -> pd.DataFrame:
        """Without a sweep it keeps a table's index. Otherwise that counts the jobs from 0."""
        values = [data if kind == "object" else np.frombuffer(data, kind) for kind, data in columns]
        values[0] = jobs = np.asarray(values[0], dtype=np.int64)
        index = pd.Index(jobs - 1)
        if self._given is not None:
            rows = self._given.iloc[(jobs - 1) // self.native.factor]
            values[1:1] = [cells.array for _, cells in rows.items()]
            index = rows.index if self.native.factor == 1 else index
        return pd.DataFrame(dict(zip(self._header, values, strict=True)), index=index)


def _named_options(options: dict[str, Any]) -> Iterable[str]:
    """Takes out the keywords whose values are dictionaries."""

    def pairs(keyword: str) -> Iterable[tuple[str, Any]]:
        given = options.pop(keyword, {})
        if not isinstance(given, Mapping):
            raise TypeError(f"`{keyword}` must be a dictionary, not {type(given).__name__}")
        if any("=" in name for name in given):
            raise ValueError(f"a name in `{keyword}` holds an equals sign")
        return given.items()

    for name, values in pairs("grid"):
        texts = [as_text(value) for value in as_list(values)]
        if not isinstance(values, str) and any("," in text for text in texts):
            raise ValueError(f"a value of the grid {name!r} holds a comma; use `table` for those")
        yield f"--grid={name}={values if isinstance(values, str) else ','.join(texts) + ','}"
    for name, ends in pairs("vary"):
        yield f"--vary={name}={':'.join(map(as_text, as_list(ends)))}"
    for name, value in pairs("env"):
        yield f"--env={name}={as_text(value)}"
    for name, where in pairs("extract"):
        file, pattern = where if isinstance(where, tuple) else ("stdout", where)
        yield from ("--extract-from", as_path(file), f" {name}={_regex(pattern)}")


def _regex(pattern: Pattern) -> str:
    if isinstance(pattern, str):
        return pattern
    flags = {"i": re.IGNORECASE, "s": re.DOTALL, "x": re.VERBOSE}
    prefix = "".join(f"(?{letter})" for letter, flag in flags.items() if pattern.flags & flag)
    return prefix + pattern.pattern


def _as_frame(table: Any) -> pd.DataFrame:
    if not isinstance(table, pd.DataFrame | Mapping):
        raise TypeError(
            f"`table` must be a DataFrame or a dictionary of arrays, not {type(table).__name__}"
        )
    frame = pd.DataFrame(table)
    if frame.columns.empty or frame.columns.has_duplicates:
        raise ValueError("`table` must have columns, each with a name of its own")
    return frame


def _column(values: "pd.Series[Any]") -> Column:
    if values.dtype == np.float64:
        return {"doubles": values.to_numpy().tobytes()}
    if isinstance(values.dtype, np.dtype) and np.can_cast(values.dtype, np.int64):
        return {"integers": values.to_numpy(np.int64).tobytes()}
    if values.dtype.kind != "f" and values.isna().any():
        raise ValueError(f"the column {values.name!r} has missing values; fill or drop them")
    if values.dtype.kind == "f":
        return {"texts": [str(value).encode() for value in values.to_numpy(na_value=np.nan)]}
    if any(isinstance(value, list | tuple | dict | np.ndarray) for value in values):
        raise TypeError(f"the column {values.name!r} must hold one number or text in each row")
    texts = [os.fsencode(as_text(value)) for value in values]
    if any(b"\0" in text for text in texts):
        raise ValueError(f"the column {values.name!r} holds a NUL, which ends a string in C")
    return {"texts": texts}


def _standard_input(item: object) -> bytes:
    if isinstance(item, str):
        return item.encode()
    if isinstance(item, bytes | bytearray | memoryview):
        return bytes(item)
    raise TypeError(f"`inputs` must be texts and bytes, or only paths, not {type(item).__name__}")
