"""Time the summaries of draws beside R's salso, in one run and on the same cores.

    python benchmarks/search.py --rscript PATH [--tasks vi binder] [--seed 0] [--seeds 20]

Both start from an integer matrix in memory and keep their defaults. Partita's result is the worst
over `--seeds` seeds, and is marked with ! where it is worse than salso's.
"""

import argparse
import statistics
import subprocess
import tempfile
from functools import partial
from pathlib import Path

from posteriors import posteriors
from timing import timed

import partita

LOSSES = ["vi", "binder", "ari", "nvi", "id", "nid"]
TASKS = [*LOSSES, "similarity", "expected_loss", "credible_core"]
MOST_ITEMS = {"similarity": 10_000, "credible_core": 2000}  # beyond these, salso takes too long


def perform(task, draws, seed):
    if task == "similarity":
        return partita.similarity(draws)[0, 1]
    if task == "expected_loss":
        return partita.expected_loss(draws, draws[0])
    if task == "credible_core":
        return partita.credible_core(draws, 0.9, random_state=seed).n_items
    return partita.estimate(draws, task, random_state=seed).expected_loss


def in_salso(draws, tasks, rscript):
    """The seconds and the result of each task."""
    with tempfile.TemporaryDirectory() as folder:
        draws.tofile(path := Path(folder, "draws"))
        command = [rscript, Path(__file__).with_name("salso.R"), path, str(len(draws)), *tasks]
        lines = subprocess.check_output(command, text=True).splitlines()
    return [tuple(map(float, line.split())) for line in lines]


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--rscript", default="Rscript")
    parser.add_argument("--tasks", nargs="+", choices=TASKS, default=LOSSES[:2])
    parser.add_argument("--cases", nargs="+", default=())
    parser.add_argument("--seed", type=int, default=0, help="of the generated posteriors")
    parser.add_argument("--seeds", type=int, default=1, help="how many to try in Partita")
    options = parser.parse_args()
    ratios = {task: [] for task in options.tasks}
    print(f"{'case':20}{'draws x items':>15} {'task':14}{'salso s':>9}{'Partita s':>10}", end="")
    print(f"{'ratio':>7}{'salso':>14}{'Partita':>14}")
    for name, draws in posteriors(options.seed, options.cases):
        tasks = [task for task in options.tasks if draws.shape[1] <= MOST_ITEMS.get(task, 1e9)]
        for task, peer in zip(tasks, in_salso(draws, tasks, options.rscript), strict=True):
            seconds, first = timed(partial(perform, task, draws, 0))
            sign = -1 if task == "credible_core" else 1
            results = [first, *(perform(task, draws, seed) for seed in range(1, options.seeds))]
            worst = sign * max(sign * result for result in results)
            ratios[task].append(peer[0] / seconds)
            print(
                f"{name:20}{'{} x {}'.format(*draws.shape):>15} {task:14}{peer[0]:9.4f}"
                f"{seconds:10.4f}{ratios[task][-1]:7.1f}{peer[1]:14.9g}{worst:14.9g}"
                + " !"
                * int(sign * (worst - peer[1]) > 1e-9),
                flush=True,
            )
    for task, found in ratios.items():
        print(
            f"{task}: least {min(found):.1f}, geometric mean {statistics.geometric_mean(found):.1f}"
        )


if __name__ == "__main__":
    main()
