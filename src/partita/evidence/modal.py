"""The evidence for the modal model, exact and approximate, beside that for the multinomial."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from partita.evidence import multinomial
from partita.evidence.bic2 import bic2
from partita.evidence.counts import Sample, as_sample
from partita.evidence.estimates import Estimate, harmonic_mean, importance_sampling
from partita.evidence.integral import integrate
from partita.runtime.arrays import Floats
from partita.runtime.errors import check_choice, check_count
from partita.runtime.seeds import Seed, generator
from partita.tables.items import Coding


@dataclass(frozen=True, eq=False, repr=False)
class ModalEvidence:
    """What `modal_evidence` found. Scores are natural logs, and larger is better.

    `epsilon` and `modes` maximise the likelihood (of tied levels, the first is given).
    `epsilon_mean` and `mode_posterior`, indexed by variable and level, are posterior means.
    """

    il: float
    bic1: float
    bic2: float
    bic3: float
    log_likelihood: float
    epsilon: float
    epsilon_mean: float
    modes: pd.Series
    mode_posterior: pd.Series
    multinomial_il: float
    multinomial_bic: float
    multinomial_log_likelihood: float
    _sample: Sample

    @property
    def n_rows(self) -> int:
        """The n of the penalties: rows with at least one cell, or the largest sum of counts."""
        return self._sample.n_rows

    @property
    def coding(self) -> Coding | None:
        """How the table's columns became variables, or None where counts were given."""
        return self._sample.coding

    @property
    def cuts(self) -> Mapping[str, Floats]:
        """Where each measurement was cut."""
        return self.coding.cuts if self.coding else {}

    @property
    def left_out(self) -> Mapping[str, str]:
        """Why each unused column is unused."""
        return self.coding.left_out if self.coding else {}

    @property
    def log_bayes_factor(self) -> float:
        """Above 0 where the data favour the modal model over the unconstrained multinomial."""
        return self.il - self.multinomial_il

    def importance_sampling(
        self, n_draws: int = 10_000, proposal: str = "fitted", random_state: Seed = None
    ) -> Estimate:
        """Check `il` by drawing modes, with the error rate integrated out for each draw.

        The "fitted" proposal is the modes' posterior given e, mixed over Gibbs draws of e. The
        "uniform" one is their prior: with many variables it falls far short of `il`.
        """
        uniform = check_choice("proposal", proposal, ("fitted", "uniform")) == "uniform"
        n_draws = check_count("n_draws", n_draws, minimum=100)
        return importance_sampling(self._sample.counts, n_draws, uniform, generator(random_state))

    def harmonic_mean(
        self, n_draws: int = 10_000, stabilised: bool = True, random_state: Seed = None
    ) -> Estimate:
        """Check `il` by the harmonic-mean identity, on Gibbs draws from the posterior.

        The plain form (Newton and Raftery, 1994) has infinite variance: it is too high, and its
        standard error too small. The stabilised form integrates the error rate out, and weights
        the modes by a distribution near their posterior (Gelfand and Dey, 1994).
        """
        n_draws = check_count("n_draws", n_draws, minimum=100)
        return harmonic_mean(self._sample.counts, n_draws, stabilised, generator(random_state))

    def __repr__(self) -> str:
        lines = [
            f"ModalEvidence(n_rows={self.n_rows}, variables={len(self.modes)}, "
            f"epsilon={self.epsilon:.4g})",
            f"  modal:        IL {self.il:.2f}, BIC1 {self.bic1:.2f}, BIC2 {self.bic2:.2f}, "
            f"BIC3 {self.bic3:.2f}",
            f"  multinomial:  IL {self.multinomial_il:.2f}, BIC {self.multinomial_bic:.2f}",
        ]
        for title, names in (("cut into bins", list(self.cuts)), ("left out", list(self.left_out))):
            if names:
                lines.append(
                    f"  {title}: {', '.join(map(repr, names[:8]))}{', ...' * (len(names) > 8)}"
                )
        return "\n".join(lines)


def modal_evidence(table: Any = None, *, counts: Any = None, n_bins: int = 2) -> ModalEvidence:
    """The exact integrated likelihood of the modal model, and three BICs that approximate it.

    A variable with m levels takes its mode with probability 1 - e, and each other level with
    e / (m - 1). Variables are independent and share e. Modes are uniform a priori, and e is
    Beta(1/2, 1/2) cut at (m - 1) / m for the smallest m (Vandewalle, COMPSTAT 2010). With n rows
    and L the maximised log likelihood:

    - `il` is the log of the likelihood averaged over modes and e;
    - `bic1` is L - log(n) / 2, which ignores the modes;
    - `bic2` is the log of the mean over modes of the maximised likelihood times n^(-1/2), or
      times 1 / n where e sits on its bound;
    - `bic3` is `bic1` less the sum of log m over variables.

    Give a `table`, whose measurements are cut into `n_bins` and whose missing cells are skipped,
    or `counts`: the count of each level, or a list of such vectors, one for each variable.

    >>> modal_evidence(counts=[40, 30, 30])
    ModalEvidence(n_rows=100, variables=1, epsilon=0.6)
      modal:        IL -111.88, BIC1 -111.19, BIC2 -112.22, BIC3 -112.29
      multinomial:  IL -113.50, BIC -113.50
    """
    sample = as_sample(table, counts, n_bins)
    tally, penalty = sample.counts, float(np.log(sample.n_rows)) / 2
    integral = integrate(tally)
    maximum = float(tally.log_likelihood(tally.epsilon))
    unconstrained = multinomial.log_likelihood(tally.counts, tally.n_levels)
    modes = {
        name: levels[int(gaps.argmin())]
        for (name, levels), gaps in zip(
            sample.levels.items(), tally.by_variable(tally.gap), strict=True
        )
    }
    pairs = [(name, level) for name, levels in sample.levels.items() for level in levels]
    return ModalEvidence(
        il=integral.log_value,
        bic1=maximum - penalty,
        bic2=bic2(tally, sample.n_rows),
        bic3=maximum - penalty - tally.log_n_modes,
        log_likelihood=maximum,
        epsilon=tally.epsilon,
        epsilon_mean=integral.epsilon,
        modes=pd.Series(modes, name="mode", dtype=object).rename_axis("variable"),
        mode_posterior=pd.Series(
            integral.mode_probabilities,
            pd.MultiIndex.from_tuples(pairs, names=["variable", "level"]),
            name="probability",
        ),
        multinomial_il=multinomial.log_evidence(tally.counts, tally.n_levels),
        multinomial_bic=unconstrained - penalty * int((tally.n_levels - 1).sum()),
        multinomial_log_likelihood=unconstrained,
        _sample=sample,
    )
