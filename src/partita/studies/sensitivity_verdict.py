"""How one clustering differs from the default one, and many such differences in plain words."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy.special import entr

from partita.posterior.draws import Draws
from partita.posterior.estimate import Estimate, is_doubtful, outlying
from partita.posterior.matching import match
from partita.runtime.arrays import Floats, Ints
from partita.studies.wrong_priors import Setting

SURVIVES = 0.75  # the least Jaccard overlap of a cluster that survives
_FEW, _NEW_SHARE, _MOST_MOVED = 0.01, 0.05, 0.1  # shares of the rows

_SUBJECTS = {
    "mean": "the mean",
    "centres": "the spread of centres",
    "width": "the width of clusters",
    "dirichlet": "the categories' prior",
    "count_mean": "the counts' mean",
    "count_shape": "the counts' shape",
    "alpha": "alpha",
    "partition_prior": "the partition prior",
    "covariance": "the covariance type",
    "categories": "the categories' model",
}


class Change(NamedTuple):
    """A clustering beside the default one."""

    labels: Ints  # matched clusters have the default's numbers, and the others follow
    overlaps: Floats  # each default cluster's best Jaccard overlap
    n_moved: int
    outcome: str  # stable, splits, merges or regroups


class Finding(NamedTuple):
    """What one setting did. `change` is None if its fit was given up."""

    setting: Setting
    change: Change | None
    converged: bool


def compare(best: Estimate, labels: Ints) -> Change:
    """Match `labels` to the clusters of `best`, one to one, largest overlap first."""
    default, draws = np.array(best), Draws(labels[None], n_jobs=1)
    matching = match(draws, default, 1)
    numbers = matching.matches.astype(np.int64)
    numbers[numbers < 0] = default.max() + 1 + np.arange((numbers < 0).sum())
    labels = numbers[draws.labels[0]]
    kept = _keeps_clusters(default, labels, matching.stability)
    # Rows that the default fit cannot place may fall either way, under any prior.
    moved, sure = labels != default, ~is_doubtful(np.array(best.certainty))
    redrawn = count_main(labels) == count_main(default) and (moved & sure).mean() <= _FEW
    outcome = "stable" if kept or redrawn else _direction(default, labels)
    return Change(labels, matching.stability, int(moved.sum()), outcome)


def _keeps_clusters(default: Ints, labels: Ints, overlaps: Floats) -> bool:
    n_main, sizes = count_main(default), np.bincount(labels)
    new = sizes[n_main:][~outlying(sizes)[n_main:]]
    return bool(
        (overlaps[:n_main] >= SURVIVES).all()
        and (labels != default).mean() <= _MOST_MOVED
        and (new < _NEW_SHARE * len(labels)).all()
    )


def count_main(labels: Ints) -> int:
    """The number of clusters but for outliers."""
    sizes = np.bincount(labels)
    return int(np.count_nonzero(sizes[~outlying(sizes)]))


def _direction(default: Ints, labels: Ints) -> str:
    before, after = (entr(np.bincount(each) / len(each)).sum() for each in (default, labels))
    more = count_main(labels) - count_main(default)
    if more and (more > 0) == (after > before):
        return "splits" if more > 0 else "merges"
    return "regroups"


def verdict(findings: Sequence[Finding], default_converged: bool) -> str:
    """What the clusters withstand, and the mildest settings that change them.

    A fit that has not converged counts neither way, and is named.
    """
    judged = [finding for finding in findings if finding.converged]
    changed = [f for f in judged if f.change and f.change.outcome != "stable"]
    unsure = [finding for finding in findings if not finding.converged]
    steady = _subjects(judged) - _subjects(changed)
    sentences = [
        _stable_under(steady - _subjects(unsure), "Stable under"),
        _stable_under(steady & _subjects(unsure), "Stable, where the fits converged, under"),
        *map(_told, _mildest(changed)),
    ]
    if unsure:
        hints = "; ".join(map(_told, _mildest(unsure)))
        count = "1 fit" if len(unsure) == 1 else f"{len(unsure)} fits"
        sentences.append(f"Left open by {count} that did not converge: perhaps {hints}")
    if not default_converged:
        sentences.insert(0, "NOT CONVERGED: the default fit is provisional, and so is all of this")
    return " ".join(f"{text[0].upper()}{text[1:]}." for text in sentences if text)


def _subjects(findings: Sequence[Finding]) -> set[str]:
    return {finding.setting.aspect for finding in findings}


def _stable_under(aspects: set[str], opening: str) -> str:
    words = [subject for aspect, subject in _SUBJECTS.items() if aspect in aspects]
    listed = " and ".join(filter(None, [", ".join(words[:-1]), *words[-1:]]))
    return listed and f"{opening} {listed}"


def _mildest(findings: Sequence[Finding]) -> list[Finding]:
    """Leave out those that only repeat the outcome of a milder setting in the same direction."""

    def repeats(harsh: Finding, mild: Finding) -> bool:
        return outcome_of(harsh) == outcome_of(mild) and harsh.setting.goes_beyond(mild.setting)

    return [one for one in findings if not any(repeats(one, other) for other in findings)]


def outcome_of(finding: Finding) -> str:
    """Its change's outcome, or "shatters" for a fit that was given up."""
    return finding.change.outcome if finding.change else "shatters"


def _told(finding: Finding) -> str:
    outcome = outcome_of(finding)
    if finding.change and outcome != "stable":
        outcome += f" into {count_main(finding.change.labels):,}"
    return f"{outcome} {finding.setting.condition}"
