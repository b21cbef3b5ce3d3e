"""`function` maps C's numbers and arrays to NumPy."""

import ctypes
import subprocess
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal

import haliotis
from haliotis import SEED, out, shared

SOURCE = Path(__file__).with_name("functions.c")
MATRIX = np.arange(6.0).reshape(2, 3)


@pytest.fixture(scope="module")
def loss(function):
    return function("loss")


@pytest.fixture(scope="module")
def multiply(function):
    return function("multiply")


def test_each_row_has_fresh_globals_and_equals_native_c(loss, tmp_path):
    subprocess.run(["gcc", "-O2", "-shared", "-fPIC", SOURCE, "-lm", "-o", tmp_path / "f.so"])
    native = ctypes.CDLL(tmp_path / "f.so").exported_loss
    native.restype, native.argtypes = ctypes.c_double, [np.ctypeslib.ndpointer(), ctypes.c_int]
    random = np.random.default_rng(1)
    points, lengths = random.normal(size=(9000, 5)), random.integers(0, 6, 9000)
    expected = [native(point, length) for point, length in zip(points, lengths, strict=True)]
    assert_array_equal(loss(points, lengths), expected)
    assert_array_equal(loss(pd.DataFrame(points.T).T, pd.Series(lengths)), expected)
    assert_array_equal(loss(points[::-7].astype(">f8"), lengths[::-7]), expected[::-7])
    assert loss(list(points[0]), 5) == native(points[0], 5)
    assert_array_equal(loss(points[0], [5, 2]), [native(points[0], n) for n in (5, 2)])
    assert loss(points[:0], 5).shape == (0,)


def test_every_type_of_number_is_passed(function):
    mix = function("mix")
    results = mix([True, False], -128, 65535, [1, -1], 2**40, 0.5, [2 + 4j, 6])
    assert_array_equal(results, [65408 + 2**40 + 1 + 2j, -65407 - 2**40 + 3])
    with pytest.raises(ValueError, match="`signed char tiny` cannot hold 128"):
        mix(1, [0, 128], 0, 1, 0, 0, 0)
    with pytest.raises(ValueError, match="`unsigned long size` cannot hold -1"):
        mix(1, 0, 0, 1, -1, 0, 0)


def test_outputs_follow_the_return_value(multiply):
    vectors = np.arange(12).reshape(4, 3)
    counts, products, totals = multiply(MATRIX, 3, vectors, out(2), out())
    assert (counts.dtype, totals.dtype) == (np.int32, np.float32)
    assert_array_equal(products, vectors @ MATRIX.T)
    assert_array_equal(totals, products)
    count, product = multiply(MATRIX, 2, [1, 1, 1], out(2), None)
    assert (count, product.tolist()) == (2, [1, 7])
    _, products = multiply([MATRIX, -MATRIX], 3, [1, 0, 1], out((1, 2)), None)
    assert products.tolist() == [[[2, 8]], [[-2, -8]]]


def test_changes_to_an_array_reach_the_caller(multiply):
    products, product = np.ones((2, 2)).T, np.ones(2)
    multiply(MATRIX, [1, 2], [1, 1], products, None)
    multiply(MATRIX, 1, [1], product, None)
    assert (products.tolist(), product.tolist()) == ([[1, 4], [2, 8]], [1, 4])
    with pytest.raises(TypeError, match="needs a writable array of float64"):
        multiply(MATRIX, 1, [1], np.ones(2, int), None)
    with pytest.raises(ValueError, match=r"one array for all 2 rows; pass haliotis\.out"):
        multiply(MATRIX, [1, 2], [1, 1], product, None)
    with pytest.raises(haliotis.JobError, match="share cannot be written to"):
        multiply(MATRIX, [1, 2], [1, 1], shared(product), None)


def test_texts_end_in_a_nul(function):
    length = function("length")
    assert length("naïve", b"a,b") == 7
    assert length(["", "12345678"], "ab,c").tolist() == [2, 10]
    assert length("", pd.Series(["a", "bc,d"])).tolist() == [1, 2]


def test_each_row_has_its_own_seed_which_is_the_runners(function):
    draw = function("draw", seed=1)
    first = draw(SEED, out(), count=500)
    assert first[:2, 0].tolist() == [1514127913, 2035070166]
    assert len(np.unique(first)) == first.size
    assert_array_equal(draw(SEED, out(), count=500), first)
    assert not np.isin(draw(SEED, out(), count=500, seed=2), first).any()


def test_set_up_runs_once_and_a_shared_array_is_in_no_jobs_memory(function):
    values = np.arange(2_000_000)
    look_up = function("look_up", setup="set_up", setup_arguments=[values, len(values)])
    # Without the snapshot these rows would take hours.
    indices = np.arange(0, len(values), 10)
    assert_array_equal(look_up(indices, memory="64K"), values.sum() + indices)


def test_the_first_row_that_fails_raises_with_its_backtrace(function):
    risky = function("risky")
    divisors = np.ones(20_000, int)
    divisors[[12_345, 12_346, 19_000]] = 0, -1, 0
    with pytest.raises(haliotis.JobError, match="row 12345 ended in divide-by-zero") as raised:
        risky(divisors)
    lines = SOURCE.read_text().splitlines()
    assert [frame.function for frame in raised.value.backtrace] == ["divide", "risky"]
    assert "Line of the division" in lines[raised.value.backtrace[0].line - 1]
    with pytest.raises(haliotis.JobError, match=r"row 1 ended in exit\(0\)\nnegative"):
        risky([1, -1])
    assert_array_equal(risky([2, 0, -1, 3], errors="nan"), [31, np.nan, np.nan, 21])
    with pytest.raises(haliotis.JobError, match="`fuel=` raises the limit"):
        function("spin")([1, -1], fuel="1ms")


@pytest.mark.parametrize(
    ("values", "keywords", "error", "phrase"),
    [
        ([MATRIX], {}, TypeError, "takes 5 arguments, not 1"),
        ([MATRIX.T, 1, [1], out(2), None], {}, ValueError, r"shape \(2, 3\) in each row"),
        ([MATRIX, 3, [1, 1], out(2), None], {}, ValueError, r"vector\[n\]` needs the shape \(3\)"),
        ([MATRIX, 1.5, [1], out(2), None], {}, ValueError, "`int n` cannot hold 1.5"),
        ([MATRIX, "1", [1], out(2), None], {}, TypeError, "cannot take str"),
        ([MATRIX, None, [1], out(2), None], {}, TypeError, "cannot take NoneType"),
        ([MATRIX, [[1]], [1], out(2), None], {}, ValueError, "or one for each row"),
        ([MATRIX, 1, 1, out(2), None], {}, ValueError, "needs an array"),
        ([MATRIX, 1, [1j], out(2), None], {}, TypeError, "an array of complex128"),
        ([MATRIX, 1, [[1], [1, 2]], out(2), None], {}, ValueError, "differ in length"),
        ([MATRIX, [1, 1], [[1]] * 3, out(2), None], {}, ValueError, "`n` has 2, `vector` has 3"),
        ([MATRIX, 1, out(1), out(2), None], {}, TypeError, "cannot be an output"),
        ([MATRIX, 1, SEED, out(2), None], {}, TypeError, "SEED is for an int"),
        (
            [MATRIX, 1, [1], out(), None],
            {},
            ValueError,
            r"wrote past the end of `double \*product`",
        ),
        ([MATRIX, 1, [1], out(2), None], {"devise": "cpu"}, TypeError, "no keyword 'devise'"),
        ([MATRIX, 1, [1], out(2), None], {"memory": "lots"}, ValueError, "write a size"),
        ([MATRIX, 1, [1], out(2), None], {"errors": "ignore"}, ValueError, "'raise' or 'nan'"),
        ([MATRIX, 1, [1], out(2), None], {"device": "cuda:99"}, RuntimeError, "there is no"),
    ],
)
def test_wrong_arguments_are_named(multiply, values, keywords, error, phrase):
    with pytest.raises(error, match=phrase):
        multiply(*values, **keywords)


def test_a_function_that_cannot_be_built_says_why(function, tmp_path):
    with pytest.raises(haliotis.BuildError, match="no source defines a function `sqrt`"):
        function("sqrt")
    with pytest.raises(haliotis.BuildError, match="its parameter `point` is `struct point`"):
        function("norm")
    for text, phrase in [("#include <absent.h>\n", "absent.h"), ("int f() { a b; }", "f.c:1")]:
        (tmp_path / "f.c").write_text(text)
        with pytest.raises(haliotis.BuildError, match=phrase):
            haliotis.function(tmp_path / "f.c", "f", target="cpu")


def test_a_legacy_function_is_found_in_a_folder_of_programs(tmp_path):
    (tmp_path / "f.c").write_text("double g(); double f(x, n) float x; { return g(x) * n * K; }")
    (tmp_path / "g.c").write_text("double g(x) double x; { return x + 1; } main() { }")
    (tmp_path / "tool.c").write_text("main() { absent(); }")
    with pytest.warns(haliotis.HaliotisWarning, match="-labsent is ignored"):
        f = haliotis.function(tmp_path, "f", define={"K": 10}, libraries=["absent"], target="cpu")
    assert f([0.5, 2], 3).tolist() == [45, 90]
