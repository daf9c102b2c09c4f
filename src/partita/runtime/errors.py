"""Errors that users can mend, and the checks of options that raise them."""

from collections.abc import Collection
from numbers import Integral, Real


class InputError(ValueError):
    """Bad input. The message says what is wrong, where, and how to mend it."""


class ConvergenceWarning(UserWarning):
    """A fit stopped before it had converged."""


def check_choice(name: str, value: object, choices: Collection[str]) -> str:
    """Return `value` if it is one of `choices`."""
    if not isinstance(value, str) or value not in choices:
        raise InputError(f"Unknown {name} {value!r}. Choose one of: {', '.join(choices)}.")
    return value


def check_count(name: str, value: object, minimum: int = 1) -> int:
    """Return `value` if it is a whole number of at least `minimum`."""
    if isinstance(value, bool) or not isinstance(value, Integral) or int(value) < minimum:
        raise InputError(f"{name} must be a whole number of at least {minimum}, not {value!r}.")
    return int(value)


def check_between(
    name: str, value: object, low: float, high: float = float("inf"), *, closed_high: bool = False
) -> float:
    """Return `value` if it is a number above `low` and below `high` (or at it, if closed)."""
    if isinstance(value, Real) and not isinstance(value, bool):
        number = float(value)
        if low < number < high or (closed_high and number == high):
            return number
    upper = "" if high == float("inf") else f" and {'at most' if closed_high else 'below'} {high:g}"
    raise InputError(f"{name} must be a number above {low:g}{upper}, not {value!r}.")
