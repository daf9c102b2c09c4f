"""The CODA files of JAGS and BUGS.

The index has a line "name first last" for each scalar. Those lines of each chain file hold its
draws, as "iteration value".
"""

import io
import re
from typing import Any

import numpy as np
import pandas as pd

from partita.io.files import parsing
from partita.posterior.sources import in_array_columns
from partita.posterior.variables import RawDraws
from partita.runtime.errors import InputError

_ENTRY = re.compile(r"([A-Za-z]\S*)[ \t]+(\d+)[ \t]+(\d+)")


def is_index(content: Any) -> bool:
    """Whether `content` is the text of an index: ranges that follow each other from line 1."""
    if not isinstance(content, str) or not _ENTRY.match(content):
        return False
    entries = _ENTRY.findall(content)
    starts = [1, *(int(last) + 1 for _, _, last in entries[:-1])]
    in_turn = [int(first) for _, first, _ in entries] == starts
    return in_turn and len(entries) > 1 and not _ENTRY.sub("", content).strip()


def in_chain(chain: str, index: str, var: str | None) -> RawDraws:
    """The labels in one chain file."""
    lines = {name: range(int(a) - 1, int(b)) for name, a, b in _ENTRY.findall(index)}
    with parsing("CODA chain"):
        table = pd.read_csv(io.StringIO(chain), sep=r"\s+", header=None, dtype=np.float64)
    n_lines = max(span.stop for span in lines.values())
    if table.shape != (n_lines, 2):
        raise InputError(
            f"The CODA index describes {n_lines} lines of an iteration and a value, but this file "
            f"has {len(table)} lines of {table.shape[1]} cells. Give files from one finished run."
        )
    # Variables may have been monitored for different lengths: the labels are the named or the
    # commonest one's.
    lengths = [len(span) for name, span in lines.items() if name.partition("[")[0] == var]
    n_draws = np.bincount(lengths or [len(span) for span in lines.values()]).argmax()
    starts = {name: span.start for name, span in lines.items() if len(span) == n_draws}
    values = table[1].to_numpy()[np.add.outer(np.arange(n_draws), list(starts.values()))]
    return in_array_columns(pd.Index(starts), values, var)
