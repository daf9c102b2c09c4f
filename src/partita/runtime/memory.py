"""Refuse at once what cannot fit in memory."""

import psutil

from partita.runtime.errors import InputError


def check_fits(what: str, n_bytes: float, remedy: str) -> None:
    """Raise if `what`, of `n_bytes`, needs more memory than is available."""
    if n_bytes < 2**27:
        return
    available = psutil.virtual_memory().available
    if n_bytes > available:
        raise InputError(
            f"{what} needs {n_bytes / 1e9:,.1f} GB of memory, "
            f"and {available / 1e9:,.1f} GB is available. {remedy}"
        )
