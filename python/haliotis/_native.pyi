from collections.abc import Callable, Mapping, Sequence
from typing import Any, TypedDict

from ._packing import Request

VERSION: str
NOTICES: str

class Program:
    name: str
    def __init__(self, bundle: bytes) -> None: ...
    def close(self) -> None: ...

class Batch:
    header: list[str]
    job_count: int
    factor: int
    def __init__(
        self,
        options: Sequence[str],
        names: Sequence[str],
        columns: Sequence[Mapping[str, bytes | list[bytes]]],
    ) -> None: ...
    def run(
        self,
        program: Program,
        keeps_output: bool,
        chunk_size: int,
        emit: Callable[[list[tuple[str, Any]]], None],
        tick: Callable[[int], None],
    ) -> list[str]: ...

class Failure(TypedDict):
    index: int
    outcome: str
    status: int
    backtrace: list[tuple[str, str, int]]
    stderr: str
    out_of_memory: bool

class Response(TypedDict):
    results: bytearray
    states: bytearray
    first_failure: Failure | None
    notices: list[str]

def call(
    program: Program,
    options: Sequence[str],
    request: Request,
    stops_at_failure: bool,
    tick: Callable[[int], None],
) -> Response: ...
def build(
    this_library: str, arguments: Sequence[str], function: str | None, setup: str | None
) -> tuple[bytes, str]: ...
def bundle_in(file: bytes) -> bytes | None: ...
