"""Infers the rates of a random epidemic by approximate Bayesian computation, and plots them.

It draws rates from the prior, simulates each, and keeps those that come closest to the data.
"""

import argparse
from pathlib import Path

import numpy as np
from matplotlib.figure import Figure

import haliotis

TRUE_RATES = [0.35, 0.14]
PRIOR_LOW, PRIOR_HIGH = [0.1, 0.02], [0.8, 0.4]
WEEKS = 12

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("--draws", type=int, default=1_000_000, help="the number of simulations")
parser.add_argument("--keep", type=int, default=1000, help="the size of the posterior sample")
parser.add_argument("--plot", default="posterior.png")
options = parser.parse_args()

prior = np.random.default_rng(1).uniform(PRIOR_LOW, PRIOR_HIGH, (options.draws, 2))
with haliotis.function(Path(__file__).with_name("outbreak.c"), "outbreak") as outbreak:
    observed = outbreak(*TRUE_RATES, WEEKS, haliotis.out(), seed=1)
    simulated = outbreak(prior[:, 0], prior[:, 1], WEEKS, haliotis.out(), seed=2)

# Square roots give small and large counts about the same noise.
distances = np.linalg.norm(np.sqrt(simulated) - np.sqrt(observed), axis=1)
posterior = prior[np.argsort(distances)[: options.keep]]
for name, values, truth in zip(["infection", "recovery"], posterior.T, TRUE_RATES, strict=True):
    low, high = np.quantile(values, [0.025, 0.975])
    print(f"{name}: {low:.3f} to {high:.3f} with 95% probability; the true rate is {truth}")

figure = Figure(figsize=(5, 4), layout="constrained")
axes = figure.subplots()
axes.scatter(*posterior.T, s=6, alpha=0.4, label="posterior")
axes.scatter(*TRUE_RATES, marker="+", s=150, color="red", label="true rates")
axes.set(xlabel="infections per day", ylabel="recoveries per day")
axes.set(xlim=(PRIOR_LOW[0], PRIOR_HIGH[0]), ylim=(PRIOR_LOW[1], PRIOR_HIGH[1]))
axes.legend()
figure.savefig(options.plot, dpi=150)
