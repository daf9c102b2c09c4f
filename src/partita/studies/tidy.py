"""Write a table of results as CSV."""

from pathlib import Path

import pandas as pd
import pyarrow as pa

from partita.io.writers import _as_field, _lines


def write_table(path: Path, table: pd.DataFrame) -> None:
    """UTF-8, with numbers in full, missing values as empty cells, and text never a formula."""
    header = [_as_field(pa.array([str(name)])) for name in table.columns]
    columns = [
        _as_field(pa.array(column if column.dtype.kind in "iuf" else column.astype("str")))
        for _, column in table.items()
    ]
    path.write_bytes(_lines(header) + _lines(columns))
