"""A Bayesian mixture as a scikit-learn estimator."""

from typing import Any, Self

import numpy as np

from partita.mixtures.blocks import Families
from partita.mixtures.fitted import Fitted, fitted
from partita.mixtures.priors import PartitionPrior
from partita.mixtures.sampler import run_chains, warn_unless_converged
from partita.partitions.losses import Loss, as_loss
from partita.posterior.estimate import estimate
from partita.runtime.arrays import Floats, Ints
from partita.runtime.seeds import Seed, generator
from partita.tables.estimators import TableClusterer


class BayesianMixture(TableClusterer):
    """`sample` a mixture's posterior, then `estimate` the clusters. See those for the parameters.

    Attributes
    ----------
    labels_
        Each row's cluster, from 0, largest first; -1 for a row with nothing to cluster on.
    n_clusters_
        The number of clusters, and `n_clusters_posterior_` the probability of each number.
    groups_, n_groups_
        Each row's group, and their number. A group joins the clusters that are only pieces of one
        hump, with no clear dip in density between them. None for a fit saved without groups.
    draws_, estimate_, diagnostics_
        As from `sample`, `estimate` and `diagnose`. `converged_` is the last one's verdict.
    profile_
        Each cluster's size, means and level shares, with 95% intervals, in the original units.
    notes_
        What was done to the table, such as the columns that were transformed.

    Examples
    --------
    >>> import numpy as np, partita
    >>> x = np.random.default_rng(0).normal(size=(90, 2)) + np.repeat([[0], [8]], [60, 30], axis=0)
    >>> model = partita.BayesianMixture(random_state=0).fit(x)
    >>> model.n_clusters_, model.predict([[8, 8], [0, np.nan]]).tolist()
    (2, [1, 0])
    """

    def __init__(
        self,
        likelihood: Families = None,
        prior: PartitionPrior | None = None,
        n_draws: int | None = None,
        n_warmup: int | None = None,
        n_chains: int = 4,
        random_state: Seed = None,
        n_jobs: int | None = -1,
        loss: Loss | str = "vi",
    ) -> None:
        self.likelihood = likelihood
        self.prior = prior
        self.n_draws = n_draws
        self.n_warmup = n_warmup
        self.n_chains = n_chains
        self.random_state = random_state
        self.n_jobs = n_jobs
        self.loss = loss

    def fit(self, X: Any, y: Any = None) -> Self:
        """Fit to the rows of `X`, a DataFrame or an array."""
        loss, rng = as_loss(self.loss), generator(self.random_state)
        self._check_shape(X, fitted=False)
        lengths = (self.n_draws, self.n_warmup, self.n_chains)
        run = run_chains(X, self.likelihood, self.prior, *lengths, rng, self.n_jobs)
        self.adopt(fitted(run, estimate(run.draws, loss, random_state=rng, n_jobs=self.n_jobs)))
        warn_unless_converged(self.diagnostics_, run.n_sweeps)
        return self

    def adopt(self, fit: Fitted) -> Self:
        """Take `fit` as the outcome of fitting, as `load` does."""
        self.fit_ = fit
        self.estimate_, self.draws_ = fit.estimate, fit.estimate.draws
        self.labels_ = np.full(len(fit.clustered), -1)
        self.labels_[fit.clustered] = np.array(fit.estimate)
        self.n_clusters_ = fit.estimate.n_clusters
        self.groups_ = self.n_groups_ = None
        if groups := fit.notes.get("cluster_groups"):
            self.groups_, self.n_groups_ = np.array([*groups, -1])[self.labels_], max(groups) + 1
        self.n_clusters_posterior_ = self.draws_.n_clusters_posterior
        self.diagnostics_, self.converged_ = fit.diagnostics, fit.diagnostics.converged
        self.profile_, self.notes_ = fit.profile, fit.notes
        self._note_columns(fit.predictive.schema)
        return self

    def predict(self, X: Any) -> Ints:
        """The most probable cluster of each new row."""
        return self.predict_proba(X).argmax(axis=1)

    def predict_proba(self, X: Any) -> Floats:
        """The posterior probability of each cluster for each new row, given that it joins one.

        Missing cells are summed out, and a level not seen in the fit counts as missing.
        """
        return self._evaluate(X)[1]

    def score_samples(self, X: Any) -> Floats:
        """The log posterior predictive density of each new row, in the original units."""
        return self._evaluate(X)[0]

    def score(self, X: Any, y: Any = None) -> float:
        """The mean of `score_samples`."""
        return float(self.score_samples(X).mean())

    def _evaluate(self, X: Any) -> tuple[Floats, Floats]:
        self._check_shape(X, fitted=True)
        return self.fit_.predictive.evaluate(X, self.n_jobs)
