"""Builds a bundle in a process of its own, which keeps libclang out of this one."""

import contextlib
import os
import signal
import subprocess
import sys
import tempfile
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

from . import _native
from ._errors import BuildError, warn
from ._options import Options, StrPath, as_list, as_path, as_text, check_keywords
from ._progress import Progress

Sources = StrPath | Iterable[StrPath]

#: The keywords that take a list, each with the option of `cargo haliotis build` for one item.
_LISTS = {
    "include": "--include-dir=",
    "exclude": "--exclude=",
    "libraries": "-l",
    "target": "--target=",
    "arch": "--arch=",
    "engine": "--engine=",
    "compile_commands": "--compile-commands=",
    "flags": "",
}


class BuildOptions(Options, total=False):
    """The options of `cargo haliotis build`. `flags` holds any others, as typed there."""

    include: Sources
    exclude: Sources
    define: Mapping[str, object] | Iterable[str]
    libraries: Iterable[str]
    target: Iterable[str]
    arch: Iterable[str]
    engine: Iterable[str]
    compile_commands: StrPath
    flags: Iterable[str]


def build_bundle(
    sources: Sources, keywords: Mapping[str, Any], function: str = "", setup: str = ""
) -> tuple[bytes, str, dict[str, Any]]:
    """Returns the bundle, the function's types as JSON, and the keywords that are for its calls."""
    check_keywords(keywords, BuildOptions)
    options = {name: value for name, value in keywords.items() if value is not None}
    arguments = [as_path(source) for source in as_list(sources)]
    macros = options.pop("define", ())
    if isinstance(macros, Mapping):
        macros = [
            name if text is None else f"{name}={as_text(text)}" for name, text in macros.items()
        ]
    arguments += [f"-D{macro}" for macro in as_list(macros)]
    for name, option in _LISTS.items():
        arguments += [option + os.fspath(item) for item in as_list(options.pop(name, ()))]

    with tempfile.TemporaryDirectory() as folder:
        script = Path(__file__).with_name("_build_process.py")
        command = [sys.executable, "-I", "-S", script, _native.__file__, folder, function, setup]
        status, messages = _run([*command, *arguments], options.get("progress"))
        if status != 0:
            raise BuildError(messages or f"the build ended with the status {status}")
        warn(filter(None, [messages]))
        return Path(folder, "bundle").read_bytes(), Path(folder, "types").read_text(), options


def _run(command: list[Any], shows_progress: bool | None) -> tuple[int, str]:
    with (
        Progress("building", None, shows_progress) as progress,
        subprocess.Popen(
            command, stdin=subprocess.DEVNULL, stderr=subprocess.PIPE, process_group=0
        ) as process,
    ):
        try:
            while True:
                with contextlib.suppress(subprocess.TimeoutExpired):
                    messages = process.communicate(timeout=0.2)[1]
                    return process.returncode, messages.decode(errors="replace").strip()
                progress.show(0)
        finally:
            # After Ctrl-C, this also ends the compilers that the build has started.
            if process.poll() is None:
                os.killpg(process.pid, signal.SIGTERM)
