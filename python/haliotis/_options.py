"""Turns keywords into the options of a runner, which checks their values."""

import os
import tempfile
from collections.abc import Iterable, Mapping
from contextlib import ExitStack
from pathlib import Path
from typing import Any, TypedDict

StrPath = str | os.PathLike[str]
#: Paths on this machine, or the jobs' names of files, each with a `Path` or with its content.
Files = StrPath | Iterable[StrPath] | Mapping[str, str | bytes | os.PathLike[str]]


class Options(TypedDict, total=False):
    """The runner's options of the same names. `progress` turns the progress bar on or off."""

    device: str
    cores: int
    gear: str
    seed: int
    memory: int | str
    stack: int | str
    fuel: int | str
    max_output: int | str
    rate: float
    max_temp: float
    max_power: float
    handover: bool
    snapshot: bool
    files: Files
    progress: bool


class CallOptions(Options, total=False):
    """In a build, `engine` says which engines to compile. In a call it chooses one."""

    engine: str


def check_keywords(given: Iterable[str], *known: type) -> None:
    names = {name for kind in known for name in kind.__annotations__}
    if unknown := sorted(set(given) - names):
        raise TypeError(f"there is no keyword {unknown[0]!r}; there are {', '.join(sorted(names))}")


def as_list(value: Any) -> list[Any]:
    """One text, path or number stands for a list of one."""
    is_single = isinstance(value, str | bytes) or not isinstance(value, Iterable)
    return [value] if is_single else list(value)


def as_text(value: Any) -> str:
    """As C reads it: a truth value is 0 or 1, and a whole float has no point."""
    if isinstance(value, bytes | os.PathLike):
        return os.fsdecode(value)
    if isinstance(value, bool) or (isinstance(value, float) and value.is_integer()):
        return str(int(value)) if abs(value) < 1e18 else str(value)
    return str(value)


def as_path(path: StrPath) -> str:
    """A path that cannot be taken for an option."""
    text = os.fspath(path)
    return f"./{text}" if text.startswith(("-", "@")) else text


def runner_options(options: Mapping[str, Any], cleanup: ExitStack) -> list[str]:
    """Files that are given by their content exist until `cleanup` closes."""
    arguments = []
    for name, value in options.items():
        flag = name.replace("_", "-")
        if value is None or name == "progress":
            continue
        if name in ("handover", "snapshot"):
            arguments += [] if value else [f"--no-{flag}"]
        elif name in ("files", "templates"):
            arguments += [f"--{flag[:-1]}={file}" for file in _files(value, cleanup)]
        else:
            arguments.append(f"--{flag}={','.join(map(as_text, as_list(value)))}")
    return arguments


def _files(files: Files, cleanup: ExitStack) -> Iterable[str]:
    if not isinstance(files, Mapping):
        yield from map(os.fspath, as_list(files))
        return
    for name, source in files.items():
        if "=" in name:
            raise ValueError(f"the name of a job's file cannot hold an equals sign: {name!r}")
        if isinstance(source, str | bytes):
            path = Path(cleanup.enter_context(tempfile.TemporaryDirectory()), "content")
            path.write_bytes(source.encode() if isinstance(source, str) else source)
            source = path
        yield f"{os.fspath(source)}={name}"
