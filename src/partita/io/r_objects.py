"""The objects in an .rds or .RData file, as arrays, DataFrames, lists and dictionaries."""

import warnings
from collections.abc import Callable
from typing import Any

import numpy as np
from rdata import conversion, parser

from partita.io.files import check_unpacked

_CODE = (parser.RObjectType.CLO, parser.RObjectType.ENV, parser.RObjectType.BCODE)
_CLASSES = {
    **conversion.DEFAULT_CLASS_MAP,
    "mcarray": lambda array, _: np.asarray(array).T,  # rjags: (item, draw, chain)
}


class _Converter(conversion.SimpleConverter):
    """rdata's own fails on some functions, which workspaces hold, and flattens matrices of text."""

    def _convert_next(self, data: Any) -> Any:
        node = data.object if isinstance(data, parser.RData) else data
        kind = node.info.type
        if kind in _CODE:
            return None
        value = super()._convert_next(data)
        if kind == parser.RObjectType.STR and isinstance(value, np.ndarray):
            shape = conversion.convert_attrs(node, self._convert_next).get("dim", -1)
            return value.reshape(shape, order="F")
        return value


def _bounded(expand: Callable[[Any], Any]) -> Callable[[Any], Any]:
    """R stores a sequence such as 1:n as its length, start and step."""

    def checked(state: Any) -> Any:
        check_unpacked(48 * int(state.value[0]), 0)  # it passes through a list of Python integers
        return expand(state)

    return checked


_COMPACT = {
    name: _bounded(expand) if name.startswith(b"compact_") else expand
    for name, expand in parser.DEFAULT_ALTREP_MAP.items()
}


def read_r(data: bytes) -> Any:
    """The one object of an .rds file, or those of an .RData file by name."""
    extension = ".rda" if data[:2] == b"RD" else ".rds"
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")  # classes such as mcmc are read as the matrix they wrap
        parsed = parser.parse_data(data, altrep_constructor_dict=_COMPACT, extension=extension)
        return _Converter(_CLASSES).convert(parsed)
