"""A program's batches give DataFrames."""

import re
import subprocess
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from pandas.testing import assert_frame_equal

import haliotis

SOURCE = Path(__file__).with_name("program.c")


def test_a_table_keeps_its_index_and_types_and_c_gets_exact_text(program):
    columns = {
        "a": [0.1 + 0.2, 3.0, 1e-300],
        "b": np.float32([0.1, 2, np.nan]),
        "c": [True, False, True],
        "d": ["{a}", "-- é", ""],
        "status": np.uint64([1, 2, 2**64 - 1]),
    }
    table = pd.DataFrame(columns, index=["x", "y", "x"])
    frame = program.run(["{a}", "{b}", "{c}", "{d}", "{status}", 7], table=table)
    assert frame["stdout"].tolist() == [
        "0.30000000000000004 0.1 1 {a} 1 7 ",
        "3 2.0 0 -- é 2 7 ",
        "1e-300 nan 1  18446744073709551615 7 ",
    ]
    assert_frame_equal(frame.iloc[:, 1:6], table.rename(columns={"status": "input_status"}))
    assert frame.loc["y", ["job", "outcome", "status"]].tolist() == [2, "exit", 0]
    empty = program.run(["{a}"], table=table[:0])
    assert empty.empty and empty.columns.equals(frame.columns)


def test_inputs_are_texts_bytes_or_paths(program, tmp_path):
    frame = program.run(inputs=["a\n", b"\xff\0", ""], repeat=2, only=[1, 4, 5])
    assert frame["stdout"].tolist() == frame["input"].tolist() == ["a\n", b"\xff\0", ""]
    assert frame["repeat"].tolist() == [1, 2, 1]
    (tmp_path / "-a").write_text("first")
    (tmp_path / "b").write_text("second")
    assert program.run(inputs=tmp_path)["stdout"].tolist() == ["first", "second"]
    assert program.run(["one"])["stdout"].tolist() == ["one "]
    assert program.run(inputs=[]).empty


def test_extracted_columns_are_typed_and_failed_jobs_keep_their_rows(program):
    extract = {"twice": ("out", re.compile(r"TWICE (\S+)", re.I)), "word": r"^\w+", "n": r" (\d)"}
    with pytest.warns(haliotis.HaliotisWarning) as warnings:
        frame = program.run(
            ["{action}", "{x}"],
            grid={"action": ["write", "idle", "crash", "fail"], "x": "1.25"},
            extract=extract,
        )
    expected = {
        "job": [1, 2, 3, 4],
        "action": ["write", "idle", "crash", "fail"],
        "x": 1.25,
        "outcome": ["exit", "exit", "abort", "exit"],
        "status": [0, 0, 134, 3],
        "twice": [2.5, np.nan, np.nan, np.nan],
        "word": ["write", "idle", None, None],
        "n": [1, 1, np.nan, np.nan],
    }
    assert_frame_equal(frame, pd.DataFrame(expected), check_index_type=False)
    assert "2 jobs that failed" in str(warnings[0].message)
    assert '"twice" is empty for 1 job' in str(warnings[1].message)
    assert warnings[0].filename == __file__


def test_files_and_variables_go_in_and_files_and_backtraces_come_out(program, tmp_path):
    (tmp_path / "shared").write_text("{a}")
    with pytest.warns(haliotis.HaliotisWarning):
        frame = program.run(
            ["{a}", 4], table={"a": ["write", "crash"]}, templates={"in": "<{a}>"}, env={"V": "{#}"}
        )
    assert frame.loc[0, ["stdout", "files"]].tolist() == ["write 4 1<write>", {"out": "twice 8"}]
    assert frame.loc[1, "backtrace"][0].startswith(f"main at {SOURCE}:")
    assert program.run(files={"in": tmp_path / "shared"})["stdout"].tolist() == ["{a}"]
    assert program.run(["fail"], ok_status=[0, 3])["status"].tolist() == [3]


def test_a_runner_and_its_bundle_load_and_give_the_runners_table(tmp_path):
    build = ["cargo-haliotis", "build", SOURCE, "--target=cpu", "--emit=bundle", "-o", "sim"]
    subprocess.run(build, cwd=tmp_path, check=True)
    options = "--sample 5000 --vary a=0:1 --vary b=int:1:9 --grid c=007,=1+1 --seed 3"
    line = [*options.split(), "--extract", r"seed=(\d+) $", "--save-table", "t.parquet"]
    arguments = ["{a}", "{b}", "{c}", "{#seed}"]
    subprocess.run(["./sim", *line, "--", *arguments], cwd=tmp_path, check=True)
    table = pd.read_parquet(tmp_path / "t.parquet")
    assert [dtype.kind for dtype in table.dtypes] == list("ifiOOii")
    assert table["c"].tolist()[:2] == ["007", "=1+1"]
    for name in ("sim", "sim.bundle"):
        with haliotis.load(tmp_path / name, seed=3) as program:
            frame = program.run(
                arguments,
                sample=5000,
                vary={"a": (0, 1), "b": "int:1:9"},
                grid={"c": ["007", "=1+1"]},
                extract={"seed": r"(\d+) $"},
            )
        assert_frame_equal(frame, table, check_index_type=False, check_exact=True)
        with pytest.raises(ValueError, match="has been closed"):
            program.run()
    with pytest.raises(ValueError, match="as a runner or a bundle"):
        haliotis.load(SOURCE)


def test_a_stream_is_in_order_and_can_be_left(program):
    options = {"count": 25_000, "extract": {"n": r"\d+"}}
    chunks = list(program.stream(["{#}"], chunk_size=10_000, **options))
    assert [len(chunk) for chunk in chunks] == [10_000, 10_000, 5000]
    assert_frame_equal(pd.concat(chunks), program.run(["{#}"], **options))
    for chunk in program.stream(["{a}"], grid={"a": "1:1e12"}, chunk_size=5):
        assert chunk["a"].tolist() == [1, 2, 3, 4, 5]
        assert program.run(["inner"])["stdout"].tolist() == ["inner "]
        break
    with pytest.raises(RuntimeError, match="there is no"):
        next(program.stream(count=1, device="cuda:99"))


@pytest.mark.parametrize(
    ("keywords", "error", "phrase"),
    [
        ({"table": {"b": [1]}}, ValueError, "no column {a}"),
        ({"table": [1]}, TypeError, "a DataFrame or a dictionary"),
        ({"table": {"a": ["x", None]}}, ValueError, "missing values"),
        ({"table": {"a": ["\0"]}}, ValueError, "holds a NUL"),
        ({"table": {"a": [[1, 2]]}}, TypeError, "one number or text"),
        ({"table": {"a": [1], "files": [1]}}, ValueError, "two columns"),
        ({"table": {"a": [1]}, "count": 1}, ValueError, "not both"),
        ({"inputs": [1]}, TypeError, "texts and bytes"),
        ({"inputs": [Path("a"), "b"]}, TypeError, "or only paths"),
        ({"grid": {"a": ["1,5"]}}, ValueError, "holds a comma"),
        ({"extract": {"a": "("}}, ValueError, "unclosed group"),
        ({"extract": "a=b"}, TypeError, "must be a dictionary"),
        ({"results": "r"}, TypeError, "no keyword 'results'"),
    ],
)
def test_wrong_keywords_are_named(program, keywords, error, phrase):
    with pytest.raises(error, match=re.escape(phrase)):
        program.run(["{a}"], **keywords)
