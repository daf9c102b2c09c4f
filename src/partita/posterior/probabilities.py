"""Labels drawn from membership probabilities."""

from typing import Any

import numpy as np

from partita.runtime.errors import InputError

_SLACK = 1e-2  # samplers print probabilities rounded


def draw_labels(probabilities: Any, rng: np.random.Generator) -> Any:
    """One label for each row of the last axis. A DataArray gives a DataArray."""
    named = hasattr(probabilities, "dims")
    if named:
        leading = [name for name in ("chain", "draw") if name in probabilities.dims]
        probabilities = probabilities.transpose(*leading, ...)
    try:
        values = np.asarray(probabilities)
    except ValueError:
        values = np.empty(0)
    if values.ndim not in (3, 4) or values.size == 0 or values.dtype.kind not in "biuf":
        raise InputError(
            "Probabilities must be numbers shaped (draw, item, cluster) or "
            "(chain, draw, item, cluster)."
        )
    labels = np.empty(values.shape[:-1], np.min_scalar_type(values.shape[-1]))
    for t, draw in enumerate(np.ndindex(values.shape[:-2])):
        held = values[draw].cumsum(axis=1, dtype=np.float64)
        valid = (values[draw] >= 0).all(axis=1) & (np.abs(held[:, -1] - 1) <= _SLACK)
        if not valid.all():
            item = int(np.argmin(valid))
            raise InputError(
                f"The probabilities at draw {t + 1}, item {item + 1} (counting from 1) sum to "
                f"{held[item, -1]:.4g}, or one is negative. Clusters must be the last axis, "
                "and log probabilities must be normalised and exponentiated first."
            )
        labels[draw] = (held <= rng.random((len(held), 1)) * held[:, -1:]).sum(axis=1)
    if named:
        return probabilities.isel({probabilities.dims[-1]: 0}, drop=True).copy(data=labels)
    return labels
