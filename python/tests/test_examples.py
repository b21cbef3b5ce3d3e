"""The examples find the rates that made their data."""

import re
import subprocess
import sys
from pathlib import Path

import pytest

# scripts/python.sh puts a copy of examples/python there.
EXAMPLES = Path(__file__).parents[1] / "examples"


def numbers_in_lines(name, *options):
    printed = subprocess.check_output([sys.executable, EXAMPLES / name, *options], text=True)
    return [list(map(float, re.findall(r"\d\.\d+", line))) for line in printed.splitlines()]


def test_differential_evolution_fits_the_model():
    _, true, fitted = numbers_in_lines("fit.py", "--population=45")
    assert fitted == pytest.approx(true, rel=0.03)


def test_the_posterior_holds_the_true_rates(tmp_path):
    plot = tmp_path / "plot.png"
    lines = numbers_in_lines("posterior.py", "--draws=10000", "--keep=50", f"--plot={plot}")
    assert [low < true < high < low + 0.25 for low, high, true in lines] == [True, True]
    assert plot.read_bytes().startswith(b"\x89PNG")
