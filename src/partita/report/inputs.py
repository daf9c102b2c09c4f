"""What users hold (a fitted model, an estimate, draws, labels) as what figures need."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from partita.partitions.losses import VI
from partita.posterior.draws import Draws, as_draws
from partita.posterior.estimate import Estimate, estimate
from partita.runtime.arrays import Floats, Ints
from partita.runtime.errors import InputError
from partita.tables.table import Table, as_table, encode


@dataclass(frozen=True, eq=False)
class Grouping:
    """Each row's place in `names`, or -1 if it has no cluster, and its certainty, if known."""

    codes: Ints
    names: Sequence[Any]
    certainty: Floats | None = None
    noun: str = "cluster"


def fitted(model: Any) -> Any:
    """`model`, or a selection's best, unless it is an estimator that has not been fitted."""
    model = model.best if hasattr(model, "criterion") and hasattr(model, "best") else model
    if hasattr(model, "get_params") and not hasattr(model, "labels_"):
        raise InputError(f"This {type(model).__name__} is not fitted. Call its fit first.")
    return model


def draws_of(source: Any) -> Draws:
    """The draws of a fitted mixture or of an estimate, or else `source` as draws."""
    source = fitted(source)
    if hasattr(source, "get_params") and not hasattr(source, "draws_"):
        raise InputError(f"A {type(source).__name__} has no draws. Give a BayesianMixture's.")
    source = getattr(source, "estimate_", source)
    return source.draws if isinstance(source, Estimate) else as_draws(source)


def estimate_of(source: Any, labels: Any) -> tuple[Estimate, Sequence[Any]]:
    """`labels` as an estimate from these draws, and its clusters' names.

    With no `labels` it is the estimate that `source` is or has, or else a new one.
    """
    draws = draws_of(source)
    given = source if labels is None else labels
    best = getattr(given, "estimate_", given)
    if isinstance(best, Estimate) and best.draws is draws:
        return best, range(best.n_clusters)
    if labels is None:
        return estimate_of(estimate(draws, random_state=0), None)
    codes = draws.partition(best)
    given = _in_order(best, draws.items)
    names = list(given.iloc[np.unique(codes, return_index=True)[1]])
    return Estimate(codes, len(names), np.nan, getattr(best, "loss", VI()), "given", draws), names


def grouped(table: Any, clustering: Any) -> tuple[Table, Grouping]:
    """The columns of `table` that were clustered, and the cluster of each of its rows."""
    if hasattr(table, "get_params") or isinstance(table, Estimate):
        raise InputError("Give the table first, and its clustering second.")
    clustering = fitted(clustering)
    if isinstance(clustering, Grouping):
        data, grouping = as_table(table), clustering
    elif hasattr(clustering, "fit_"):
        data = encode(clustering.fit_.predictive.schema, table)
        grouping = spread(clustering.estimate_, clustering.fit_.clustered)
    elif hasattr(clustering, "coding_"):
        data = encode(clustering.coding_.schema, table)
        shares = clustering.predict_proba(data)
        grouping = Grouping(shares.argmax(1), range(shares.shape[1]), shares.max(1), "class")
    else:
        data = as_table(table)
        grouping = _labelled(getattr(clustering, "labels_", clustering), data.index)
    if len(grouping.codes) != data.n_rows or (grouping.codes < 0).all():
        raise InputError(
            f"The table has {data.n_rows:,} rows, and the clustering labels "
            f"{(grouping.codes >= 0).sum():,}. Give the table that was clustered."
        )
    return data, grouping


def spread(best: Estimate, clustered: Any) -> Grouping:
    """`best` over all the rows of a table, of which `clustered` marks its items."""
    codes, certainty = np.full(len(clustered), -1), np.full(len(clustered), np.nan)
    codes[clustered], certainty[clustered] = best.labels, best.certainty
    return Grouping(codes, range(best.n_clusters), certainty)


def leaders(selection: Any) -> pd.DataFrame:
    """The rows of a selection's table that its criterion prefers for each number of classes."""
    from partita.evidence.selection import best_row

    table, criterion = selection.table, selection.criterion
    return table.loc[[best_row(models, criterion) for _, models in table.groupby("n_classes")]]


def _labelled(clustering: Any, rows: pd.Index) -> Grouping:
    labels = _in_order(clustering, rows)
    if labels.dtype.kind in "if":
        labels = labels.mask(labels == -1).convert_dtypes()
    codes, names = pd.factorize(labels, sort=True)
    known = isinstance(clustering, Estimate)
    certainty = _in_order(clustering.certainty, rows).to_numpy() if known else None
    return Grouping(codes, names.tolist(), certainty)


def _in_order(values: Any, items: pd.Index | None) -> pd.Series:
    """A value for each item: by name where `values` names some of the items, or else as given."""
    values = getattr(values, "labels", values)
    if not isinstance(values, pd.Series):
        cells = np.asarray(values, object if isinstance(values, list | tuple) else None)
        if cells.ndim != 1:
            raise InputError("Give a fitted model, an estimate, or one label for each row.")
        return pd.Series(cells).infer_objects()
    named = items is not None and items.is_unique and values.index.is_unique
    return values.reindex(items) if named and values.index.isin(items).all() else values
