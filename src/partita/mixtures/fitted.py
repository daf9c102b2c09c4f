"""All that is kept of a fitted mixture."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from partita.mixtures.humps.groups import group_clusters
from partita.mixtures.predictive import Predictive, predictive_of
from partita.mixtures.profiles import profile_of
from partita.mixtures.sampler import Run
from partita.posterior.diagnostics import Diagnostics
from partita.posterior.estimate import Estimate
from partita.runtime.arrays import Bools


@dataclass(frozen=True, eq=False)
class Fitted:
    """`clustered` marks the table's rows that are the items of the estimate and its draws."""

    estimate: Estimate
    clustered: Bools
    diagnostics: Diagnostics
    predictive: Predictive
    profile: pd.DataFrame
    notes: dict[str, Any]


def fitted(run: Run, best: Estimate) -> Fitted:
    """The fit that reports `best` from this run."""
    prepared = run.prepared
    clustered = np.zeros(prepared.table.n_rows, bool)
    clustered[prepared.rows] = True
    return Fitted(
        estimate=best,
        clustered=clustered,
        diagnostics=run.diagnosed(best.n_jobs),
        predictive=predictive_of(run, np.array(best)),
        profile=profile_of(prepared.table, prepared.rows, best),
        notes={
            **prepared.notes,
            "n_sweeps": run.n_sweeps,
            "cluster_groups": group_clusters(prepared, best).tolist(),
        },
    )
