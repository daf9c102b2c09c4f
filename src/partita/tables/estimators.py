"""What the scikit-learn estimators share: they take tables with text and missing cells."""

from typing import Any

import numpy as np
from sklearn.base import BaseEstimator, ClusterMixin
from sklearn.utils.validation import check_is_fitted

from partita.runtime.errors import InputError
from partita.tables.schema import Schema
from partita.tables.table import Table, as_frame, is_labelled


class TableClusterer(ClusterMixin, BaseEstimator):
    """A clusterer of a table's rows."""

    n_features_in_: int

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = tags.input_tags.categorical = tags.input_tags.string = True
        return tags

    def _note_columns(self, schema: Schema) -> None:
        names = [column.name for column in schema.columns]
        self.n_features_in_ = len(names)
        self.__dict__.pop("feature_names_in_", None)
        if not schema.is_positional:
            self.feature_names_in_ = np.array(names, object)

    def _check_shape(self, X: Any, *, fitted: bool) -> None:
        """Refuse an array of the wrong shape in scikit-learn's words, which its users know."""
        if fitted:
            check_is_fitted(self)
        if isinstance(X, Table) or is_labelled(X):
            return
        width = as_frame(X).shape[1]
        if width == 1 and np.asarray(X).ndim == 1:
            raise InputError("Expected a 2D array. Reshape your data to rows x variables.")
        if fitted and width != self.n_features_in_:
            raise InputError(
                f"X has {width} features, but {type(self).__name__} is expecting "
                f"{self.n_features_in_} features as input."
            )
