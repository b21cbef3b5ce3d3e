"""Fits the rates of a C model of an epidemic to noisy data, a whole generation in each call."""

import argparse
from pathlib import Path

import numpy as np
from scipy.optimize import differential_evolution

import haliotis

MODEL = Path(__file__).with_name("epidemic.c")
TRUE_RATES = [0.6, 0.25, 0.12]
DAYS = 100

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("--population", type=int, default=3000, help="the rows of a generation")
population = parser.parse_args().population

with haliotis.function(MODEL, "simulate") as simulate:
    observed = simulate(TRUE_RATES, DAYS, haliotis.out())
observed += np.random.default_rng(1).normal(0, 0.0005, DAYS)

with haliotis.function(MODEL, "loss") as loss:
    fit = differential_evolution(
        # SciPy has a column for each candidate, and Haliotis takes a row.
        lambda candidates: loss(candidates.T, DAYS, observed),
        bounds=[(0.1, 1.0), (0.05, 0.5), (0.05, 0.5)],
        popsize=population // 3,
        vectorized=True,
        updating="deferred",
        polish=False,
        seed=1,
    )

print(f"the error is {fit.fun:.5f} after {fit.nit} generations")
print("true rates:  ", *(f"{rate:.3f}" for rate in TRUE_RATES))
print("fitted rates:", *(f"{rate:.3f}" for rate in fit.x))
