"""Figures. Each function draws on `ax`, or on new axes, and returns the axes.

Where `draws` are taken, a fitted `BayesianMixture` or an estimate will do, and brings its own
labels. Draws with no `labels` are summarised first, by `estimate`.
"""

from typing import Any

from matplotlib.axes import Axes

import partita
from partita.posterior.ball import CredibleBall
from partita.report import inputs
from partita.report.figures import points, posterior, scores
from partita.report.figures import profiles as profile_figure
from partita.report.profiles import Profiles, height
from partita.runtime.errors import InputError, check_choice, check_count

_MAX_HASSE_ITEMS = 5


def clusters(table: Any, clustering: Any, columns: Any = None, ax: Axes | None = None) -> Axes:
    """The rows of `table`, coloured by cluster, with a ring round those under 80% certain.

    `clustering` is a model fitted to the table, an estimate, or a label for each row, with -1 or a
    missing value for none. `columns` names one or two to draw. By default they are the two that
    part the clusters best, or two blends of columns where those do clearly better. Of over 2,000
    rows a sample is drawn, and tied values are moved a little apart.

    >>> import partita
    >>> table = {"length": [1.1, 1.3, 5.2, 5.4], "mass": [20.5, 21.5, 30.5, 33.5]}
    >>> partita.plot.clusters(table, ["small", "small", "large", "large"]).get_ylabel()
    'mass'
    """
    data, grouping = inputs.grouped(table, clustering)
    used = (*data.measurement_names, *data.count_names, *data.category_names)
    listed = [] if columns is None else [columns] if isinstance(columns, str | int) else columns
    names = [check_choice("column", str(name), used) for name in listed]
    if len(names) > 2:
        raise InputError(f"columns names {len(names)} columns. Name one or two.")
    points.draw(ax := _axes(ax, 7, 4.8), data, grouping, names)
    return ax


def profiles(model: Any, ax: Axes | None = None) -> Axes:
    """Each cluster's means and level shares, with 95% intervals, or each class's probabilities.

    `model` is a fitted `BayesianMixture` or `LatentClassModel`, or a selection. The 30 quantities
    that differ most are drawn, each on its own scale. Over 8 clusters are drawn as shades.

    >>> import partita
    >>> answers = [["yes", "yes", "no"]] * 6 + [["no", "no", "yes"]] * 4
    >>> model = partita.LatentClassModel(n_classes=2, random_state=0).fit(answers)
    >>> [tick.get_text() for tick in partita.plot.profiles(model).get_yticklabels()]
    ['0: yes', '1: yes', '2: yes']
    """
    model = inputs.fitted(model)
    if isinstance(model, Profiles):
        found = model
    elif hasattr(model, "profile_"):
        found = Profiles.of_mixture(model.profile_)
    elif hasattr(model, "profiles_"):
        found = Profiles.of_classes(model)
    else:
        raise _not("a fitted BayesianMixture or LatentClassModel", model)
    profile_figure.draw(ax := _axes(ax, 8, height(found)), found)
    return ax


def similarity(draws: Any, labels: Any = None, ax: Axes | None = None) -> Axes:
    """A heat map of how often two items share a cluster, with the items in order of cluster.

    Of over 350 items a sample is drawn, so no N x N matrix is built.

    >>> import partita
    >>> ax = partita.plot.similarity([[0, 1, 0], [0, 1, 1]], ["a", "b", "a"])
    >>> ax.images[0].get_array().tolist()
    [[1.0, 0.5, 0.0], [0.5, 1.0, 0.5], [0.0, 0.5, 1.0]]
    """
    best, names = inputs.estimate_of(draws, labels)
    posterior.similarity(ax := _axes(ax, 5, 5.4), best, names)
    return ax


def certainty(draws: Any, labels: Any = None, ax: Axes | None = None) -> Axes:
    """Each item's certainty, cluster by cluster, against the line under which it is doubtful.

    >>> import partita
    >>> partita.plot.certainty([[0, 0, 1, 1], [0, 0, 1, 1], [0, 0, 0, 1]]).get_ylabel()
    'certainty'
    """
    best, names = inputs.estimate_of(draws, labels)
    posterior.certainty(ax := _axes(ax, 7, 2.6), best, names)
    return ax


def n_clusters(draws: Any, ax: Axes | None = None) -> Axes:
    """The posterior probability of each number of clusters, counting even the smallest.

    >>> import partita
    >>> partita.plot.n_clusters([[0, 0, 1], [0, 1, 2]]).get_xlabel()
    'clusters in a draw'
    """
    found = inputs.draws_of(draws)
    posterior.n_clusters(ax := _axes(ax, 5, 2.8), found)
    return ax


def credible_ball(
    draws: Any, labels: Any = None, level: float = 0.95, ax: Axes | None = None
) -> Axes:
    """What becomes of each cluster's items at the three bounds of the credible ball.

    They stay, join another of the clusters, or form new ones. The loss is the estimate's, or else
    VI. `draws` may also be a ball from `partita.credible_ball`.

    >>> import partita
    >>> draws = [[0, 0, 1, 1]] * 8 + [[0, 0, 0, 0], [0, 0, 1, 2]]
    >>> [tick.get_text() for tick in partita.plot.credible_ball(draws).get_yticklabels()]
    ['coarsest: 1 cluster', 'finest: 3 clusters', 'farthest: 1 cluster']
    """
    names: Any
    if isinstance(draws, CredibleBall):
        ball, names = draws, range(len(draws.centre))
    else:
        best, names = inputs.estimate_of(draws, labels)
        ball = partita.credible_ball(best.draws, best.labels, best.loss, level)
    posterior.credible_ball(ax := _axes(ax, 8, 2.4), ball, names)
    return ax


def traces(draws: Any, labels: Any = None, trace: str = "distance", ax: Axes | None = None) -> Axes:
    """A line for each chain, up to 16, thinned. Chains that have converged overlap, with no trend.

    `trace` is "distance", the VI from each draw to the labels; "n_clusters"; or one that the
    sampler gave, such as "log_posterior".

    >>> import partita
    >>> ax = partita.plot.traces([[0, 0, 1], [0, 1, 2]], trace="n_clusters")
    >>> ax.lines[0].get_ydata().tolist()
    [2, 3]
    """
    found = inputs.draws_of(draws)
    check_choice("trace", trace, [posterior.DISTANCE, "n_clusters", *found.traces])
    best = inputs.estimate_of(draws, labels)[0] if trace == posterior.DISTANCE else None
    posterior.traces(ax := _axes(ax, 7, 2.8), found, trace, best)
    return ax


def criteria(selection: Any, ax: Axes | None = None) -> Axes:
    """How far each number of classes falls below the best, on each criterion.

    `selection` is from `select_latent_classes`. Each number of classes is represented by the model
    that its criterion prefers. The scale is linear down to -10, and logarithmic below.

    >>> import partita
    >>> answers = [["yes", "yes", "no"]] * 6 + [["no", "no", "yes"]] * 4
    >>> selection = partita.select_latent_classes(answers, [1, 2], "shared", random_state=0)
    >>> [line.get_label() for line in partita.plot.criteria(selection).lines]
    ['il', 'aic', 'bic', 'bic_modes', 'icl']
    """
    from partita.evidence.classes.scores import CRITERIA
    from partita.evidence.selection import Selection, best_row

    if not isinstance(selection, Selection):
        raise _not("the result of select_latent_classes", selection)
    models = inputs.leaders(selection)
    best = {name: models[name][best_row(models, name)] for name in CRITERIA}
    scores.criteria(ax := _axes(ax, 7, 3.6), models, best, selection.criterion)
    return ax


def evidence(found: Any, ax: Axes | None = None) -> Axes:
    """How far each BIC is from the exact integrated likelihood, for a `modal_evidence`.

    >>> import partita
    >>> ax = partita.plot.evidence(partita.modal_evidence(counts=[40, 30, 30]))
    >>> [round(float(bar.get_width()), 1) for bar in ax.patches]
    [0.7, -0.3, -0.4]
    """
    if not hasattr(found, "bic3"):
        raise _not("the result of modal_evidence", found)
    errors = {name.upper(): getattr(found, name) - found.il for name in ("bic1", "bic2", "bic3")}
    scores.approximations(ax := _axes(ax, 7, 2.2), errors)
    return ax


def hasse(n: int, ax: Axes | None = None) -> Axes:
    """The Hasse diagram of the partitions of `n` items, for `n` up to 5.

    The one cluster is at the top and the singletons at the bottom. A line joins two partitions
    where the upper covers the lower. "12|3" has items 1 and 2 together, and 3 apart.

    Examples
    --------
    >>> import partita
    >>> ax = partita.plot.hasse(3)
    >>> [text.get_text() for text in ax.texts]
    ['123', '12|3', '13|2', '1|23', '1|2|3']
    """
    if check_count("n", n) > _MAX_HASSE_ITEMS:
        raise InputError(
            f"A Hasse diagram can be read for up to {_MAX_HASSE_ITEMS} items, not {n}. "
            "List more with all_partitions and covers."
        )
    from partita.report.figures import lattice

    widest = max(partita.stirling(n, k) for k in range(1, n + 1))
    lattice.hasse(ax := _axes(ax, max(4, 0.68 * widest + 1), 1.2 * n + 0.4), n)
    return ax


def _axes(ax: Axes | None, width: float, height: float) -> Axes:
    if ax is None:
        from matplotlib import pyplot

        ax = pyplot.subplots(figsize=(width, height), layout="constrained")[1]
        ax.spines[["top", "right"]].set_visible(False)
    elif not isinstance(ax, Axes):
        raise _not("one Matplotlib Axes as ax", ax)
    return ax


def _not(wanted: str, given: object) -> InputError:
    return InputError(f"Give {wanted}, not this {type(given).__name__}.")
