"""How often the search ends above salso's loss, on many random posteriors.

    python benchmarks/rugged.py --rscript PATH [--cases 100] [--seeds 5] [--items 50 300]

Small, overlapping clusters have many near ties, and leave the least time to resolve them.
"""

import argparse
from functools import partial

import pandas as pd
from posteriors import assorted
from search import LOSSES, in_salso, perform
from timing import timed


def compare(draws, options):
    """A record for each loss and seed."""
    peers = in_salso(draws, options.losses, options.rscript)
    for loss, (theirs, least) in zip(options.losses, peers, strict=True):
        ratio = theirs / timed(partial(perform, loss, draws, 0))[0]
        for seed in range(options.seeds):
            gap = perform(loss, draws, seed) - least
            excess = gap / least if gap > 1e-9 else 0.0
            yield {"loss": loss, "ratio": ratio, "excess": excess, "lower": gap < -1e-9}


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--rscript", default="Rscript")
    parser.add_argument("--losses", nargs="+", choices=LOSSES, default=LOSSES)
    parser.add_argument("--cases", type=int, default=100)
    parser.add_argument("--first", type=int, default=0, help="the number of the first case")
    parser.add_argument("--seeds", type=int, default=5, help="how many to try in Partita")
    parser.add_argument("--items", type=int, nargs=2, default=[50, 300], help="fewest and most")
    options = parser.parse_args()
    cases = (assorted(options.first + n, *options.items) for n in range(options.cases))
    runs = pd.DataFrame([record for draws in cases for record in compare(draws, options)])
    summary = runs.groupby("loss", sort=False).agg(
        runs=("excess", "size"),
        higher=("excess", lambda excess: (excess > 0).sum()),
        worst_excess=("excess", "max"),
        lower=("lower", "sum"),
        least_ratio=("ratio", "min"),
        median_ratio=("ratio", "median"),
    )
    print(summary.to_string(float_format="{:.3g}".format))


if __name__ == "__main__":
    main()
