"""How often each criterion finds the true number of latent classes.

python benchmarks/class_selection.py --replicates 100 --seed 2027
"""

import argparse
from typing import NamedTuple

import numpy as np
import pandas as pd

import partita
from partita.evidence.classes.scores import CRITERIA
from partita.evidence.selection import best_row


class Scenario(NamedTuple):
    """Profiles have distinct modes and one error rate, or are Dirichlet(concentration) draws."""

    weights: tuple[float, ...]
    n_variables: int
    n_levels: int
    n_rows: int
    epsilon: float | None = None
    concentration: float | None = None


THIRDS = (1 / 3,) * 3
GROUPS = {
    "shared error rate, equal weights": [
        Scenario((1,), 10, 2, 100, epsilon=0.35),
        Scenario((0.5, 0.5), 10, 4, 100, epsilon=0.5),
        Scenario(THIRDS, 6, 4, 300, epsilon=0.35),
        Scenario(THIRDS, 10, 2, 100, epsilon=0.15),
        Scenario(THIRDS, 10, 2, 200, epsilon=0.3),
        Scenario(THIRDS, 10, 4, 60, epsilon=0.55),
    ],
    "free profiles or unequal weights": [
        Scenario((1,), 8, 4, 300, concentration=1),
        Scenario((0.5, 0.5), 8, 3, 200, concentration=2),
        Scenario(THIRDS, 8, 4, 500, concentration=1),
        Scenario((0.6, 0.3, 0.1), 10, 2, 500, concentration=1),
        Scenario((0.7, 0.2, 0.1), 8, 3, 300, epsilon=0.25),
        Scenario((0.9, 0.1), 10, 2, 300, epsilon=0.2),
    ],
}


def simulate(scenario, rng):
    weights, d, m, n, epsilon, concentration = scenario
    if epsilon is None:
        profiles = rng.dirichlet(np.full(m, concentration), (len(weights), d))
    else:
        modes = np.empty((0, d))
        while len(np.unique(modes, axis=0)) < len(weights):
            modes = rng.integers(m, size=(len(weights), d))
        profiles = np.where(modes[..., None] == np.arange(m), 1 - epsilon, epsilon / (m - 1))
    classes = rng.choice(len(weights), n, p=weights)
    return (rng.random((n, d, 1)) > profiles.cumsum(axis=2)[classes, :, :-1]).sum(axis=2)


def choices(scenario, rng, n_jobs):
    """The number of classes that each criterion chooses for one simulated table."""
    table = partita.select_latent_classes(
        simulate(scenario, rng), random_state=rng, n_jobs=n_jobs
    ).table
    rows = {criterion: best_row(table, criterion) for criterion in CRITERIA}
    rows["bic on free"] = best_row(table[table.dispersion == "free"], "bic")
    return {criterion: table.n_classes[row] for criterion, row in rows.items()}


def label(scenario):
    weights, d, m, n, epsilon, concentration = scenario
    truth = f"Dirichlet({concentration})" if epsilon is None else f"e={epsilon}"
    return f"{'/'.join(f'{w:.2g}' for w in weights)} d={d} m={m} n={n} {truth}"


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--replicates", type=int, default=100)
    parser.add_argument("--seed", type=int, default=2027)
    parser.add_argument("--jobs", type=int, default=1)
    options = parser.parse_args()
    rng = np.random.default_rng(options.seed)
    for title, scenarios in GROUPS.items():
        right = {}
        for scenario in scenarios:
            streams = rng.spawn(options.replicates)
            chosen = pd.DataFrame([choices(scenario, stream, options.jobs) for stream in streams])
            right[label(scenario)] = (chosen == len(scenario.weights)).mean()
        shares = pd.DataFrame(right).T
        error = np.sqrt((shares * (1 - shares)).sum() / options.replicates) / len(shares)
        shares.loc["all"], shares.loc["standard error"] = shares.mean(), error
        print(f"\nPer cent right: {title}\n{(100 * shares).round(1).to_string()}", flush=True)


if __name__ == "__main__":
    main()
