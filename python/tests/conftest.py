import os
import subprocess
import sys
from pathlib import Path

import pytest

import haliotis

HERE = Path(__file__).parent
# The CPU's code then builds several times sooner.
os.environ["HALIOTIS_HOST_OPTIMISATION"] = "0"


@pytest.fixture(scope="session")
def program():
    return haliotis.build(HERE / "program.c", target="cpu")


@pytest.fixture(scope="session")
def function():
    """Builds a function of functions.c."""
    return lambda name, **options: haliotis.function(
        HERE / "functions.c", name, target="cpu", **options
    )


@pytest.fixture
def python(tmp_path):
    """Starts another interpreter on a script, in which `spin` is a function of functions.c."""

    def start(script, **options):
        built = f"haliotis.function({str(HERE / 'functions.c')!r}, 'spin', target='cpu')"
        command = [sys.executable, "-c", f"import haliotis\nspin = {built}\n{script}"]
        pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, **options}
        started.append(subprocess.Popen(command, cwd=tmp_path, **pipes))
        return started[-1]

    started = []
    yield start
    for process in started:
        process.kill()
        process.communicate()
