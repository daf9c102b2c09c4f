"""Time IL and BIC1-3 on a wide binary table, from strong modes to none.

python benchmarks/evidence.py --rows 10000 --variables 2000
"""

import argparse
import time

import numpy as np
import pandas as pd

from partita import modal_evidence


def timed(*table, **counts):
    start = time.perf_counter()
    found = modal_evidence(*table, **counts)
    return found, time.perf_counter() - start


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, default=10_000)
    parser.add_argument("--variables", type=int, default=2000)
    options = parser.parse_args()
    rng = np.random.default_rng(0)
    print("    e   table s  counts s               IL   BIC2 - IL")
    for epsilon in (0.1, 0.45, 0.49, 0.495, 0.5):
        cells = (rng.random((options.rows, options.variables)) < epsilon).astype(np.int8)
        found, from_table = timed(pd.DataFrame(cells))
        ones = cells.sum(axis=0)
        _, from_counts = timed(counts=np.c_[options.rows - ones, ones])
        print(
            f"{epsilon:5} {from_table:9.2f} {from_counts:9.2f} {found.il:16.3f} "
            f"{found.bic2 - found.il:11.3f}"
        )


if __name__ == "__main__":
    main()
