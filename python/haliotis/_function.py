"""One C function as a vectorised Python function."""

import json
import operator
from collections.abc import Mapping, Sequence
from contextlib import ExitStack
from typing import TYPE_CHECKING, Any, Literal, Unpack

import numpy as np
from numpy.typing import NDArray

from . import _native
from ._arguments import Argument, Parameter, Passing, bind, shared
from ._build import BuildOptions, Sources, build_bundle
from ._errors import Frame, JobError, warn
from ._loaded import Loaded
from ._options import CallOptions, check_keywords, runner_options
from ._packing import Layout

if TYPE_CHECKING:
    from ._native import Failure

#: The frames of this file lie below the function's own.
_DRIVER = "function-driver.c"
#: The state of a row whose function has returned.
_RETURNED = 1


def function(
    sources: Sources,
    name: str,
    *,
    setup: str | None = None,
    setup_arguments: Sequence[Any] = (),
    **options: Unpack[BuildOptions],
) -> "Function":
    """Builds the C function `name`, which takes numbers and arrays of numbers.

    `setup` names a function that prepares the program's globals, with `setup_arguments` that are
    the same for all rows. It runs once in each call, and every row starts from the state it leaves.
    The other keywords are those of `build`.
    """
    if not name or (setup_arguments and not setup):
        raise ValueError("name the function, and with `setup_arguments` also `setup`")
    bundle, types, defaults = build_bundle(sources, options, name, setup or "")
    return Function(bundle, defaults, json.loads(types), setup_arguments)


class Function(Loaded):
    """A C function, from `function`. Its devices stay open until `close`."""

    def __init__(
        self,
        bundle: bytes,
        options: Mapping[str, Any],
        types: Mapping[str, Any],
        setup_arguments: Sequence[Any],
    ) -> None:
        super().__init__(bundle, options)
        self.__name__: str = types["function"]["name"]
        self._parameters = [Parameter(**fields) for fields in types["function"]["parameters"]]
        self._result: str | None = types["function"]["result"]
        self._setup: list[Argument] = []
        if setup := types["setup"]:
            parameters = [Parameter(**fields) for fields in setup["parameters"]]
            values = [
                shared(np.array(value)) if np.ndim(value) else value for value in setup_arguments
            ]
            self._setup, _ = bind(setup["name"], parameters, values, None)
            if any(it.passing in (Passing.SEED, Passing.OUTPUT) for it in self._setup):
                raise TypeError(
                    "a set-up function cannot take SEED or out(), which are a row's own"
                )

    def __repr__(self) -> str:
        parameters = ", ".join(map(str, self._parameters))
        return f"<haliotis.Function {self._result or 'void'} {self.__name__}({parameters})>"

    def __call__(
        self,
        *values: Any,
        count: int | None = None,
        errors: Literal["raise", "nan"] = "raise",
        **options: Unpack[CallOptions],
    ) -> Any:
        """Calls the function once for each row, as an isolated job with its own seed.

        An argument with more axes than its parameter has a row for each job: a 1-D array for a
        `double`, and a 2-D array for a `double *`. Any other is the same for all jobs. If none has
        rows, `count` gives their number, or else the function is called once.

        It returns an array of the return values, and after it one for each `out` argument. A row
        that does not return raises `JobError`. With `errors="nan"` it gives NaN instead, and all
        integer results are floats.
        """
        check_keywords(options, CallOptions)
        if errors not in ("raise", "nan"):
            raise ValueError(f"`errors` must be 'raise' or 'nan', not {errors!r}")
        if count is not None and operator.index(count) < 0:
            raise ValueError("`count` cannot be negative")
        own, count = bind(self.__name__, self._parameters, values, count)
        result = Parameter("result", self._result or "int", (), is_const=False)
        returned = Argument(result, Passing.OUTPUT if self._result else Passing.NULL)
        arguments = [*self._setup, *own, returned]
        layout = Layout(arguments, 1 if count is None else count)
        request, settings = layout.request(), {**self._options, **options}
        with ExitStack() as cleanup, self._batch(request.count, settings) as (program, tick):
            line = runner_options(settings, cleanup)
            response = _native.call(program, line, request, errors == "raise", tick)
        warn(response["notices"])
        if errors == "raise" and (failure := response["first_failure"]):
            raise _error(failure, arguments)

        has_returned = np.frombuffer(response["states"], np.uint8) == _RETURNED
        outputs: list[Any] = []
        for index, argument in enumerate(arguments):
            if argument.passing == Passing.UPDATED:
                _update(argument, layout.result(response["results"], index), has_returned)
            elif argument.passing == Passing.OUTPUT:
                output = layout.result(response["results"], index)
                if errors == "nan":
                    output = output if output.dtype.kind in "fc" else output.astype(float)
                    output[~has_returned] = np.nan
                place = 0 if argument is returned else len(outputs)
                outputs.insert(place, output[0] if count is None else output)
        return tuple(outputs) if len(outputs) > 1 else next(iter(outputs), None)


def _update(argument: Argument, rows: NDArray[Any], has_returned: NDArray[np.bool_]) -> None:
    """Gives the caller's array the changes that the function has made, as a call in C would."""
    sent, original = argument.array, argument.original
    if sent is None or original is None:
        return
    if rows[has_returned].tobytes() == sent[has_returned].tobytes():
        return
    if original.dtype != rows.dtype or not original.flags.writeable:
        raise TypeError(
            f"the function changed `{argument.parameter}`, so that needs a writable array of "
            f"{rows.dtype}"
        )
    original[has_returned] = rows[has_returned]


def _error(failure: "Failure", arguments: Sequence[Argument]) -> JobError:
    hint = ""
    if failure["out_of_memory"]:
        hint = "an allocation failed; `memory=` raises the limit"
    elif failure["outcome"] == "segfault" and any(
        it.passing == Passing.SHARED and not it.parameter.is_const for it in arguments
    ):
        hint = "an array that all rows share cannot be written to"
    frames = [Frame(*frame) for frame in failure["backtrace"] if not frame[1].endswith(_DRIVER)]
    return JobError(
        failure["index"], failure["outcome"], failure["status"], frames, failure["stderr"], hint
    )
