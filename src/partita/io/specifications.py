"""Families, priors, losses and options as JSON values, so that nothing saved needs pickle."""

import inspect
from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from partita.mixtures.families.categorical import Categorical
from partita.mixtures.families.gaussian import Gaussian
from partita.mixtures.families.modal import Modal
from partita.mixtures.families.poisson import Poisson
from partita.mixtures.priors import DirichletProcess, MixtureOfFiniteMixtures, PitmanYor
from partita.partitions.losses import LOSSES
from partita.runtime.errors import InputError

# Saved files hold these names.
_CLASSES: dict[str, type] = {
    "gaussian": Gaussian,
    "categorical": Categorical,
    "modal": Modal,
    "poisson": Poisson,
    "dirichlet_process": DirichletProcess,
    "pitman_yor": PitmanYor,
    "mixture_of_finite_mixtures": MixtureOfFiniteMixtures,
    **LOSSES,
}
_NAMES = {cls: name for name, cls in _CLASSES.items()}


def to_plain(value: Any) -> Any:
    """`value` as lists, numbers and text. Anything else is a dict whose one key says what it is."""
    if isinstance(value, np.generic):
        value = value.item()
    if value is None or isinstance(value, str | int | float):
        return value
    if isinstance(value, np.random.Generator | np.random.RandomState):
        return None
    if isinstance(value, list):
        return [to_plain(item) for item in value]
    if isinstance(value, tuple):
        return {"tuple": to_plain(list(value))}
    if isinstance(value, np.ndarray | pd.Series | pd.DataFrame):
        return {"array": np.asarray(value).tolist()}
    if isinstance(value, Mapping):
        return {"pairs": [to_plain(list(pair)) for pair in value.items()]}
    if type(value) not in _NAMES:
        raise InputError(f"{value!r} cannot be saved: only Partita's own families and priors can.")
    arguments = inspect.signature(type(value)).parameters
    return {_NAMES[type(value)]: {name: to_plain(getattr(value, name)) for name in arguments}}


def from_plain(plain: Any) -> Any:
    """The value that `to_plain` was given."""
    if isinstance(plain, list):
        return [from_plain(item) for item in plain]
    if not isinstance(plain, dict):
        return plain
    [(kind, body)] = plain.items()
    if kind in _CLASSES:
        return _CLASSES[kind](**{name: from_plain(value) for name, value in body.items()})
    builders: dict[str, Any] = {"tuple": tuple, "array": np.array, "pairs": dict}
    return builders[kind](from_plain(body))
