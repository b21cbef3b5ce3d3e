"""Whole C programs, which run as a runner would run them."""

import sys
from collections.abc import Callable, Generator, Iterable, Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any, Unpack

from . import _native
from ._build import BuildOptions, Sources, build_bundle
from ._errors import warn
from ._loaded import Loaded
from ._options import CallOptions, StrPath, check_keywords
from ._streaming import streamed

# pandas takes long to import, and functions do not need it.
if TYPE_CHECKING:
    from pandas import DataFrame

    from ._batch import Batch, RunOptions


def build(sources: Sources = (), **options: Unpack[BuildOptions]) -> "Program":
    """Builds C files and folders, as `cargo haliotis build` does and with the same cache.

    A runner's options, such as `device`, become the defaults of the program's batches.
    """
    bundle, _, defaults = build_bundle(sources, options)
    return Program(bundle, defaults)


def load(path: StrPath, **options: Unpack[CallOptions]) -> "Program":
    """Opens a runner or a bundle. It holds machine code, so trust it as you would an executable."""
    check_keywords(options, CallOptions)
    content = Path(path).read_bytes()
    try:
        return Program(_native.bundle_in(content) or content, options)
    except ValueError as error:
        raise ValueError(f"cannot load {path} as a runner or a bundle: {error}") from None


class Program(Loaded):
    """A built program, from `build` or `load`. Its devices stay open until `close`."""

    def __repr__(self) -> str:
        return f"<haliotis.Program {self._devices.native.name if self._devices else '(closed)'}>"

    def run(self, arguments: Iterable[object] = (), **options: "Unpack[RunOptions]") -> "DataFrame":
        """Runs a batch, and returns a row for each job. `arguments` may hold placeholders.

        The jobs come from `table`, `inputs` or `count`, multiplied by any `sample`, `grid` and
        `repeat`. An input is a job's standard input, or the `Path` of a file or a folder.

        The columns are `job`, the parameters, `outcome`, `status`, and one for each regex of
        `extract`. Without `extract`, or with `output=True`, there are also `stdout`, `stderr`,
        `files` and `backtrace`. A job that fails keeps its row, and gives a warning.
        """
        batch, settings = self._prepare(arguments, options)
        chunks: list[Any] = []
        with self._batch(batch.native.job_count, settings) as (program, tick):
            notices = batch.native.run(
                program, batch.keeps_output, sys.maxsize, chunks.append, tick
            )
        warn(notices)
        return batch.frame(chunks[0])

    def stream(
        self,
        arguments: Iterable[object] = (),
        *,
        chunk_size: int = 100_000,
        **options: "Unpack[RunOptions]",
    ) -> "Generator[DataFrame, None, None]":
        """As `run`, but yields the rows in order, `chunk_size` at a time, while later jobs run.

        Memory does not grow with the batch. Closing or dropping the iterator ends the batch.
        """
        if chunk_size < 1:
            raise ValueError("`chunk_size` must be at least 1")
        batch, settings = self._prepare(arguments, options)
        native = batch.native

        def produce(emit: Callable[[Any], None], check: Callable[[], None]) -> None:
            # The loop over the results may well call this program again.
            with self._batch(native.job_count, settings, takes_turn=False) as (program, tick):

                def checked_tick(done: int) -> None:
                    check()
                    tick(done)

                warn(native.run(program, batch.keeps_output, chunk_size, emit, checked_tick))

        return (batch.frame(columns) for columns in streamed(produce))

    def _prepare(
        self, arguments: Iterable[object], options: Mapping[str, Any]
    ) -> "tuple[Batch, dict[str, Any]]":
        from ._batch import Batch, RunOptions

        self._usable_devices()
        check_keywords(options, RunOptions)
        settings = {**self._options, **options}
        return Batch(arguments, settings), settings
