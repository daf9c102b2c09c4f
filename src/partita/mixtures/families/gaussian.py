"""The Gaussian family: its prior as users give it, and the defaults for what they leave out."""

import math
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from partita.mixtures.families.base import (
    BATCH,
    Columns,
    Family,
    Place,
    Scalar,
    Widths,
    scalar_priors,
)
from partita.mixtures.families.diagonal_gaussian import DiagonalGaussian
from partita.mixtures.families.full_gaussian import DOF, LOG_DET_SCALE, N_SCALARS, FullGaussian
from partita.runtime.arrays import Floats
from partita.runtime.errors import InputError, check_between, check_choice

COVARIANCES = ("full", "diagonal", "spherical")
TYPICAL_VARIANCE = 0.5  # the prior mean of a cluster's variance, as a share of its column's
MOST_FULL_COLUMNS = 1000


@dataclass(frozen=True, eq=False)
class Gaussian(Family):
    """Normal clusters for measurements, under a normal-inverse-Wishart prior.

    A cluster's covariance ~ inverse Wishart(`dof`, `scale`), and its centre ~ Normal(`mean`,
    covariance / `mean_precision`). What is left at None is learned from the data, so that clusters
    share a covariance as far as the data allow. What is given is fixed, in the data's own units.

    Parameters
    ----------
    covariance
        "full"; "diagonal", with a variance for each column; or "spherical", with one for all.
        In those two, each variance ~ inverse gamma(`dof` / 2, `scale` / 2).
    mean
        A number for each column, or one for all.
    scale
        A matrix, its diagonal, or one number for a multiple of the identity.
    dof
        For full covariance, above the number of columns less 1.
    transform
        Whether to prepare the data: put skewed columns on a better scale, spread rounded values
        over their intervals, and so on. Data are taken as given if `mean` or `scale` is fixed.

    Examples
    --------
    >>> import partita
    >>> fixed = partita.Gaussian(mean=0, mean_precision=0.1, scale=2, dof=5)
    >>> partita.sample([[0.1], [0.2], [9.0]], fixed, n_draws=10, random_state=0).labels.shape
    (40, 3)
    """

    covariance: str = "full"
    mean: Any = None
    mean_precision: float | None = None
    scale: Any = None
    dof: float | None = None
    transform: bool = True

    role = "measurement"

    def __post_init__(self) -> None:
        check_choice("covariance", self.covariance, COVARIANCES)
        for name in ("mean_precision", "dof"):
            if getattr(self, name) is not None:
                check_between(name, getattr(self, name), 0)

    @property
    def prepares_data(self) -> bool:
        """Whether the model may see the data other than as given."""
        return self.transform and self.mean is None and self.scale is None

    def standardised(self, centre: Floats, spread: Floats) -> "Gaussian":
        """The same prior for (x - centre) / spread, checked against the number of columns."""
        d = len(centre)
        if self.covariance == "full" and d > MOST_FULL_COLUMNS:
            raise InputError(
                f"Full covariance takes at most {MOST_FULL_COLUMNS:,} columns, and there are "
                f"{d:,}. Use the covariance 'diagonal'."
            )
        if self.covariance == "full" and self.dof is not None and self.dof <= d - 1:
            raise InputError(f"With {d} columns, dof must be above {d - 1}, not {self.dof}.")
        mean = None if self.mean is None else (_numbers("mean", self.mean, d, 1) - centre) / spread
        scale = None if self.scale is None else self._scale_matrix(d) / np.outer(spread, spread)
        return replace(self, mean=mean, scale=scale)

    def widths(self, columns: Columns) -> Widths:
        d = columns.values.shape[1]
        if self.covariance == "full":
            n_stats, incomplete = 1 + d + d * (d + 1) // 2, np.isnan(columns.values).any(axis=1)
            item_cost = n_stats + int(incomplete.mean() * (500 + 15 * d * d))
            return Widths(n_stats, 2 + d + d * d, N_SCALARS + d + d * d, 200 * d + d**3, item_cost)
        n_variances = d if self.covariance == "diagonal" else 1
        return Widths(3 * d, 3 * d, N_SCALARS + d + n_variances, 200 * d, 6 * d)

    def bind(self, columns: Columns, place: Place) -> Any:
        data, hyper = columns.values, place.hyper
        d = data.shape[1]
        joint = d if self.covariance == "full" else 1  # the order of the Wishart distributions
        mean, shape = hyper[N_SCALARS : N_SCALARS + d], hyper[N_SCALARS + d :]
        mean[:] = 0 if self.mean is None else self.mean
        scale = TYPICAL_VARIANCE * np.eye(joint) if self.scale is None else self.scale
        shape[:] = scale.ravel() if self.covariance == "full" else scale.diagonal()[: len(shape)]
        # A small mean precision makes a cluster earn its place, so that a few rows in a tail do not
        # become one. That price grows with the columns, and for wide tables it is eased.
        most_precision = 0.1 if self.covariance == "full" else 0.1 + d / 100
        priors = scalar_priors(
            hyper,
            (self.mean_precision, Scalar(math.log(0.1), 1.5, span=most_precision)),
            (self.dof, Scalar(math.log(10 + joint), 1.5, low=joint + 1)),
        )
        shape_dof = 0.0 if self.scale is not None else joint + 1.0
        shared = (place.stats, place.params, hyper, priors, mean)
        learning = (self.mean is None, shape_dof, shape_dof / TYPICAL_VARIANCE)
        batch = np.zeros((d + 2, BATCH))
        if self.covariance != "full":
            return DiagonalGaussian(data, d // len(shape), *shared, shape, *learning, batch)
        missing = np.isnan(data)
        if missing.any():
            data, missing = np.nan_to_num(data), np.column_stack([missing, missing.any(axis=1)])
        else:
            missing = np.empty((0, d + 1), bool)
        hyper[LOG_DET_SCALE] = np.linalg.slogdet(scale * (hyper[DOF] if shape_dof else 1))[1]
        scratch = (batch, np.zeros((d, d)), np.zeros((3, d)), np.zeros(d * d))
        return FullGaussian(data, missing, *shared, shape.reshape(d, d), *learning, *scratch)

    def _scale_matrix(self, d: int) -> Floats:
        scale = _numbers("scale", self.scale, d, 2)
        matrix = scale if scale.ndim == 2 else np.diag(np.broadcast_to(scale, d))
        diagonal = matrix.diagonal()
        if (diagonal <= 0).any() or not _is_covariance(
            matrix / np.sqrt(np.outer(diagonal, diagonal))
        ):
            raise InputError("scale must be positive, or a symmetric positive definite matrix.")
        if self.covariance != "full" and (matrix != np.diag(diagonal)).any():
            raise InputError(f"For {self.covariance} covariance, scale must be diagonal.")
        if self.covariance == "spherical" and np.ptp(diagonal):
            raise InputError("For spherical covariance, scale must be one number.")
        return matrix


def _is_covariance(matrix: Floats) -> bool:
    return bool(np.allclose(matrix, matrix.T) and np.linalg.eigvalsh(matrix)[0] > 0)


def _numbers(name: str, given: Any, d: int, most_axes: int) -> Floats:
    try:
        numbers = np.array(given, np.float64)
    except (TypeError, ValueError):
        numbers = np.array(np.nan)
    if not np.isfinite(numbers).all():
        raise InputError(f"{name} must hold finite numbers, not {given!r}.")
    if numbers.ndim > most_axes or set(numbers.shape) - {d}:
        raise InputError(
            f"{name} has the shape {numbers.shape}, and the Gaussian has {d} columns. "
            "Give one number, or one for each column."
        )
    return numbers
