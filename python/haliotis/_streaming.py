"""Turns a batch that pushes its results into an iterator, by running it on a thread."""

import contextlib
import queue
import threading
from collections.abc import Callable, Generator
from typing import TypeVar

from ._loaded import end_if_exiting

Item = TypeVar("Item")
#: How long a full queue keeps the batch from seeing that it is no longer wanted, in seconds.
_PATIENCE = 0.05


class _Abandoned(BaseException):
    """Ends a batch whose iterator has been closed."""


def streamed(
    produce: Callable[[Callable[[Item], None], Callable[[], None]], None],
) -> Generator[Item, None, None]:
    """`produce` gets a function that takes an item, and one that it must call now and then.

    It waits while two items are unread, and ends when the iterator is closed.
    """
    # An entry is an item in a list, an exception, or None for the end.
    entries: queue.Queue[list[Item] | BaseException | None] = queue.Queue(maxsize=2)
    is_abandoned = threading.Event()

    def check() -> None:
        end_if_exiting()
        if is_abandoned.is_set():
            raise _Abandoned

    def put(entry: list[Item] | BaseException | None) -> None:
        while True:
            check()
            with contextlib.suppress(queue.Full):
                return entries.put(entry, timeout=_PATIENCE)

    def work() -> None:
        with contextlib.suppress(_Abandoned):
            try:
                produce(lambda item: put([item]), check)
            except BaseException as error:
                put(error)
            else:
                put(None)

    thread = threading.Thread(target=work, name="haliotis", daemon=True)
    thread.start()
    try:
        while (entry := entries.get()) is not None:
            if isinstance(entry, BaseException):
                raise entry
            yield entry.pop()
    finally:
        is_abandoned.set()
        # An iterator may be finalised after the interpreter has stopped its threads.
        with contextlib.suppress(SystemExit):
            end_if_exiting()
            thread.join()
