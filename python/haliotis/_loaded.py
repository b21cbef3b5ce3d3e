"""What programs and functions have in common: a bundle whose devices stay open between calls."""

import atexit
import functools
import os
import threading
import weakref
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, nullcontext
from typing import Any, Self

from . import _native
from ._progress import Progress


class _Devices:
    """The devices of one bundle in one process."""

    def __init__(self, bundle: bytes) -> None:
        self.native = _native.Program(bundle)
        self.process = os.getpid()
        #: Calls from several threads take turns, since each can fill the machine.
        self.turn = threading.Lock()
        #: An event for each running batch, which is set when it has ended.
        self.batches: set[threading.Event] = set()
        _all_devices.add(self)


_all_devices: weakref.WeakSet[_Devices] = weakref.WeakSet()
_is_exiting = threading.Event()


@functools.lru_cache(maxsize=4)
def _devices_of_copies(bundle: bytes, process: int) -> _Devices:
    """A cluster's worker unpickles the program for each task, but should open its GPU once."""
    return _Devices(bundle)


@atexit.register
def _close_all() -> None:
    """No thread may be in a driver, or about to call Python, when the interpreter ends."""
    _is_exiting.set()
    for devices in [devices for devices in _all_devices if devices.process == os.getpid()]:
        for ended in list(devices.batches):
            ended.wait()
        devices.native.close()


def end_if_exiting() -> None:
    if _is_exiting.is_set():
        raise SystemExit


class Loaded:
    """It can be pickled, and is a context manager that closes its devices."""

    def __init__(self, bundle: bytes, options: Mapping[str, Any]) -> None:
        self._bundle, self._options = bundle, dict(options)
        self._devices: _Devices | None = _Devices(bundle)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def __getstate__(self) -> dict[str, Any]:
        return {**self.__dict__, "_devices": None}

    def __setstate__(self, state: dict[str, Any]) -> None:
        self.__dict__.update(state)
        self._devices = _devices_of_copies(self._bundle, os.getpid())

    def close(self) -> None:
        """Frees the devices' memory and threads. Any later call is an error."""
        devices, self._devices = self._devices, None
        if devices is not None and devices.process == os.getpid():
            devices.native.close()

    def _usable_devices(self) -> _Devices:
        if self._devices is None:
            raise ValueError("the program has been closed")
        if self._devices.process != os.getpid():
            raise RuntimeError(
                "the program was loaded before this process was forked, and its threads and "
                "devices stayed behind; pass it to the worker as an argument, which pickles it, "
                "or use the start method 'spawn'"
            )
        return self._devices

    @contextmanager
    def _batch(
        self, job_count: int, options: Mapping[str, Any], *, takes_turn: bool = True
    ) -> Iterator[tuple[_native.Program, Callable[[int], None]]]:
        """Gives the native program, and the function that its batch must call now and then."""
        devices, ended = self._usable_devices(), threading.Event()
        progress = Progress(devices.native.name, job_count, options.get("progress"))

        def tick(done: int) -> None:
            end_if_exiting()
            progress.show(done)

        with devices.turn if takes_turn else nullcontext(), progress:
            try:
                devices.batches.add(ended)
                end_if_exiting()
                yield devices.native, tick
            finally:
                devices.batches.discard(ended)
                ended.set()
