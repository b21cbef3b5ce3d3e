"""A GPU gives what the CPU gives."""

import shutil
from pathlib import Path

import numpy as np
import pytest

import haliotis

SOURCE = Path(__file__).with_name("functions.c")
pytestmark = pytest.mark.skipif(not shutil.which("nvidia-smi"), reason="there is no NVIDIA GPU")


@pytest.mark.parametrize("engine", ["calls", "lockstep", "interpreter"])
def test_shared_arrays_outputs_and_failures(engine):
    multiply = haliotis.function(SOURCE, "multiply", engine="calls,lockstep", target="cuda")
    random = np.random.default_rng(1)
    matrix, vectors = random.normal(size=(2, 3)), random.normal(size=(50_000, 3))
    values = (matrix, 3, vectors, haliotis.out(2), haliotis.out())
    on_gpu = multiply(*values, device="cuda", engine=engine, handover=False)
    np.testing.assert_equal(on_gpu, multiply(*values, device="cpu"))
    with pytest.raises(haliotis.JobError, match="row 0 ended in segfault"):
        multiply(matrix, 3, vectors[:99], None, None, device="cuda", engine=engine)
