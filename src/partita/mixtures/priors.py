"""Priors on the partition.

Each is a Pitman-Yor law with a fixed discount s and a distribution over its strength alpha. For n
items in clusters of sizes n_1, ..., n_k,

    p(partition) = V(k) * product of Gamma(n_j - s) / Gamma(1 - s)
    V(k) = mean of (alpha + s) ... (alpha + (k - 1) s) / ((alpha + 1) ... (alpha + n - 1))

The sampler needs only s and V, so alpha is summed out and adds no autocorrelation.
"""

import math
from dataclasses import dataclass

import numpy as np

from partita.posterior.draws import Draws
from partita.runtime.arrays import Floats, Ints
from partita.runtime.errors import InputError, check_between, check_choice, check_count
from partita.runtime.seeds import Seed, generator


class PartitionPrior:
    """What `prior=` takes."""

    @property
    def size_discount(self) -> float:
        """s: a cluster of n items attracts another in proportion to n - s."""
        raise NotImplementedError

    def strengths(self, n_items: int, n_clusters: int) -> tuple[Floats, Floats]:
        """The values of alpha, enough for `n_clusters`, and their log weights."""
        raise NotImplementedError

    def log_v(self, n_items: int, most: int) -> Floats:
        """log V(k) for k = 1 to `most`."""
        return np.logaddexp.reduce(self._log_terms(n_items, most)[1], axis=1)

    def draw_alpha(self, n_items: int, n_clusters: Ints, rng: np.random.Generator) -> Floats:
        """A draw of alpha from its posterior given each number of clusters."""
        alphas, terms = self._log_terms(n_items, int(n_clusters.max()))
        drawn = np.empty(len(n_clusters))
        for k in np.unique(n_clusters):
            where = n_clusters == k
            drawn[where] = rng.choice(alphas, where.sum(), p=_normalised(terms[k - 1]))
        return drawn

    def simulate(
        self, n_items: int, n_draws: int = 1, method: str = "sticks", random_state: Seed = None
    ) -> Draws:
        """Partitions from this prior, by stick-breaking ("sticks") or the "restaurant" process.

        >>> import partita
        >>> prior = partita.DirichletProcess(expected_clusters=5)
        >>> round(prior.simulate(100, n_draws=2000, random_state=0).n_clusters.mean())
        5
        """
        n_items, n_draws = check_count("n_items", n_items), check_count("n_draws", n_draws)
        seat = _SIMULATORS[check_choice("method", method, _SIMULATORS)]
        rng = generator(random_state)
        alphas, log_weights = self.strengths(n_items, 1)
        drawn = rng.choice(alphas, n_draws, p=_normalised(log_weights))
        return Draws(np.array([seat(n_items, alpha, self.size_discount, rng) for alpha in drawn]))

    def _log_terms(self, n_items: int, most: int) -> tuple[Floats, Floats]:
        alphas, log_weights = self.strengths(n_items, most)
        with np.errstate(divide="ignore"):
            factors = np.log(np.maximum(alphas + self.size_discount * np.arange(most)[:, None], 0))
        factors[0] = (
            log_weights - np.logaddexp.reduce(log_weights) - _log_rising(alphas + 1, n_items - 1)
        )
        return alphas, factors.cumsum(axis=0)


@dataclass(frozen=True)
class PitmanYor(PartitionPrior):
    """The Pitman-Yor process (Pitman and Yor 1997): clusters grow in number as n^discount.

    Parameters
    ----------
    alpha
        The strength, above -`discount`. By default it is learned, under an Exponential(1) prior.
    discount
        From 0, which is the Dirichlet process, up to 1.
    expected_clusters
        In place of `alpha`: the prior mean of the number of clusters among the table's rows.

    Examples
    --------
    >>> import partita
    >>> partita.PitmanYor(alpha=1.0).simulate(50, n_draws=3, random_state=0).labels.shape
    (3, 50)
    """

    alpha: float | None = None
    discount: float = 0.25
    expected_clusters: float | None = None

    def __post_init__(self) -> None:
        if self.discount != 0:
            check_between("discount", self.discount, 0, 1)
        if self.alpha is not None:
            check_between("alpha", self.alpha, 0 - self.discount)
        if self.expected_clusters is not None:
            check_between("expected_clusters", self.expected_clusters, 1)
            if self.alpha is not None:
                raise InputError("Give alpha or expected_clusters, not both: one sets the other.")

    @property
    def size_discount(self) -> float:
        return float(self.discount)

    def strengths(self, n_items: int, n_clusters: int) -> tuple[Floats, Floats]:
        if self.alpha is None and self.expected_clusters is None:
            log_alphas = np.linspace(-20, 10, 601)  # the trapezoid rule, far finer than it needs
            return np.exp(log_alphas), log_alphas - np.exp(log_alphas)
        return np.array([self._alpha_for(n_items)], np.float64), np.zeros(1)

    def _alpha_for(self, n_items: int) -> float:
        from scipy.optimize import brentq

        if self.alpha is not None:
            return self.alpha
        s, target = self.discount, self.expected_clusters or 0

        def excess(log_room: float) -> float:
            alpha = np.exp(log_room) - s
            steps = 1 / (alpha + np.arange(1, n_items))
            later = np.expm1(np.log1p(s * steps).sum()) / s if s else steps.sum()
            return 1 + (alpha + s) * later - target

        if excess(30) <= 0:
            raise InputError(f"expected_clusters must be below the number of rows, {n_items:,}.")
        return float(np.exp(brentq(excess, -60, 30)) - s)


@dataclass(frozen=True, init=False, repr=False)
class DirichletProcess(PitmanYor):
    """The Dirichlet process (Ferguson 1973): an item opens a cluster in proportion to `alpha`.

    Parameters
    ----------
    alpha
        Positive. By default it is learned, under an Exponential(1) prior.
    expected_clusters
        In place of `alpha`: the prior mean of the number of clusters among the table's rows.

    Examples
    --------
    >>> import partita
    >>> partita.DirichletProcess(alpha=2.0)
    DirichletProcess(alpha=2.0, expected_clusters=None)
    """

    def __init__(self, alpha: float | None = None, expected_clusters: float | None = None) -> None:
        super().__init__(alpha, 0.0, expected_clusters)

    def __repr__(self) -> str:
        return f"DirichletProcess(alpha={self.alpha}, expected_clusters={self.expected_clusters})"


@dataclass(frozen=True)
class MixtureOfFiniteMixtures(PartitionPrior):
    """A finite mixture with a prior on its number of components (Miller and Harrison 2018).

    Unlike the Dirichlet process, it does not expect ever more small clusters as rows are added.

    Parameters
    ----------
    mean_components
        The mean of the geometric prior on the number of components 1, 2, ....
    concentration
        The components' weights are Dirichlet(concentration, ..., concentration). The higher it is,
        the less readily a few rows in a cluster's tail become a cluster of their own.

    Examples
    --------
    >>> import partita
    >>> prior = partita.MixtureOfFiniteMixtures(mean_components=3)
    >>> round(prior.simulate(1000, n_draws=2000, random_state=0).n_clusters.mean())
    3
    """

    mean_components: float = 5.0
    concentration: float = 4.0

    def __post_init__(self) -> None:
        check_between("mean_components", self.mean_components, 1, 1000, closed_high=True)
        check_between("concentration", self.concentration, 0)

    @property
    def size_discount(self) -> float:
        return -float(self.concentration)

    def strengths(self, n_items: int, n_clusters: int) -> tuple[Floats, Floats]:
        components = np.arange(1.0, (40 + n_clusters) * self.mean_components + 1)
        return self.concentration * components, components * np.log1p(-1 / self.mean_components)


def _normalised(log_weights: Floats) -> Floats:
    weights = np.exp(log_weights - log_weights.max())
    return weights / weights.sum()


def _log_rising(x: Floats, n: int) -> Floats:
    return np.array([math.lgamma(first + n) - math.lgamma(first) for first in x.tolist()])


def _break_sticks(n_items: int, alpha: float, s: float, rng: np.random.Generator) -> Ints:
    """Sticks in order of appearance: the first item left takes the next, so none is truncated."""
    labels, left, k = np.zeros(n_items, np.int64), np.arange(n_items), 0
    while len(left) > 1 and (rest := alpha + (k + 1) * s) > 0:
        left = left[1:][rng.random(len(left) - 1) >= rng.beta(1 - s, rest)]
        k += 1
        labels[left] = k
    return labels


def _seat_diners(n_items: int, alpha: float, s: float, rng: np.random.Generator) -> Ints:
    labels, pulls, k = np.zeros(n_items, np.int64), np.zeros(n_items), 0
    for i, u in enumerate(rng.random(n_items)):
        labels[i] = np.searchsorted(pulls[:k].cumsum(), u * (alpha + i))
        pulls[labels[i]] += 1 - s * (labels[i] == k)
        k += labels[i] == k
    return labels


_SIMULATORS = {"sticks": _break_sticks, "restaurant": _seat_diners}
