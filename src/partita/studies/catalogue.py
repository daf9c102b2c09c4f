"""The studies that come with Partita, by name."""

import importlib
from typing import TYPE_CHECKING

from partita.runtime.errors import check_choice

if TYPE_CHECKING:
    from partita.studies.question import Question

# Each is the QUESTION in the module of that name, imported only when it is asked for.
NAMES = [
    "wade-ghahramani",
    "misspecification",
    "modal-selection",
    "modal-accuracy",
    "growing-states",
    "class-selection",
]


def question(name: str) -> "Question":
    """The study of this name."""
    module = check_choice("study", name, NAMES).replace("-", "_")
    return importlib.import_module(f"partita.studies.{module}").QUESTION
