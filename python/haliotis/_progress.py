"""Shows the progress of a long call, in a terminal or a notebook."""

import sys
import time
from typing import Any, Self

#: A call that ends within so many seconds shows nothing, unless it was asked to.
_DELAY = 1.0


class Progress:
    """`total` is `None` for work of unknown length, which shows only its time."""

    def __init__(self, label: str, total: int | None, is_wanted: bool | None) -> None:
        self._label, self._total, self._is_wanted = label, total, is_wanted
        self._started = time.time()
        self._bar: Any = None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, kind: type[BaseException] | None, *_: object) -> None:
        if self._bar is not None:
            if kind is None and self._total is not None:
                self.show(self._total)
            self._bar.close()

    def show(self, done: int) -> None:
        if self._bar is None and self._is_due():
            from tqdm.auto import tqdm

            shape = "{desc} [{elapsed}]" if self._total is None else None
            self._bar = tqdm(
                desc=self._label,
                total=self._total,
                unit="job",
                bar_format=shape,
                leave=False,
                miniters=0,
                smoothing=0,
            )
            self._bar.start_t = self._started
        if self._bar is not None:
            self._bar.update(done - self._bar.n)

    def _is_due(self) -> bool:
        if self._is_wanted is not None:
            return self._is_wanted
        is_watched = "ipykernel" in sys.modules or (sys.stderr is not None and sys.stderr.isatty())
        return is_watched and time.time() - self._started >= _DELAY
