"""The loss of one partition against another, or against many."""

from typing import Any

import numpy as np

from partita.partitions.labels import as_partition
from partita.partitions.losses import Formula, Loss, as_loss, loss_of
from partita.partitions.overlaps import own_sum, prepare_overlaps, sums_with
from partita.runtime.arrays import Floats, Ints
from partita.runtime.kernels import kernel
from partita.runtime.threads import run_on_rows


def distance(truth: Any, estimate: Any, loss: Loss | str = "vi") -> float:
    """The loss of reporting the partition `estimate` when `truth` is right.

    Parameters
    ----------
    truth, estimate
        A label for each item. Only which items share a label matters.
    loss
        `VI`, `Binder` or `Triplet`, or a name: "vi", "binder", "triplet", "ari" (one minus the
        adjusted Rand index), "nvi" (VI over the joint entropy), "id" (the information distance:
        the larger of the two conditional entropies) or "nid" (that over the larger entropy).
        For the last three, see Vinh, Epps and Bailey (2010).

    Examples
    --------
    >>> import partita
    >>> partita.distance(["a", "a", "b", "b"], [1, 2, 1, 2])
    2.0
    """
    first = as_partition(truth, "truth")
    second = as_partition(estimate, "estimate", n_items=len(first))
    truths = first[None].astype(np.min_scalar_type(first.max()))  # the type that draws have
    return float(distances(truths, second, as_loss(loss).formula(len(first)))[0])


def distances(truths: Ints, labels: Ints, formula: Formula, n_jobs: int | None = -1) -> Floats:
    """The loss of `labels` against each row of `truths`. Labels are below 256 or N."""
    truths, losses = np.ascontiguousarray(truths), np.empty(len(truths))
    run_on_rows(
        lambda rows: _distances(truths[rows], labels, formula, losses[rows]), truths, n_jobs, 0.3
    )
    return losses


@kernel
def _distances(truths: Ints, labels: Ints, formula: Formula, losses: Floats) -> None:
    overlaps = prepare_overlaps(labels, len(formula.f))
    q = own_sum(overlaps, formula.f)
    for t in range(len(truths)):
        p, r = sums_with(overlaps, truths[t], formula.f)
        losses[t] = max(loss_of(formula, p, q, r), 0.0)
