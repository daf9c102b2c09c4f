"""The cells of an Excel or OpenDocument sheet, as text."""

import io
import re
import zipfile
from typing import Any

from partita.io.files import parsing
from partita.runtime.errors import InputError, check_choice

MAX_CELLS = 10**8
_LAST_CELL = re.compile(rb'<dimension ref="\w+:([A-Z]+)(\d+)"')


def read_sheet(data: bytes, sheet: str | None, decimal: str = ".") -> list[list[str]]:
    """The rows of `sheet`, or of the only visible sheet that holds anything."""
    from python_calamine import CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum

    with parsing("workbook"):
        _check_extent(data)
        book = CalamineWorkbook.from_filelike(io.BytesIO(data))
        if sheet is None:
            names = [
                about.name
                for about in book.sheets_metadata
                if about.typ == SheetTypeEnum.WorkSheet
                and about.visible == SheetVisibleEnum.Visible
            ]
        else:
            names = [check_choice("sheet", sheet, book.sheet_names)]
        sheets = [book.get_sheet_by_name(name, load_merged_cells=False) for name in names]
        filled = [found for found in sheets if found.height]
        if len(filled) > 1:
            raise InputError(
                f"The workbook has several sheets: {', '.join(found.name for found in filled)}. "
                "Name one with --sheet (sheet= in Python)."
            )
        rows = filled[0].to_python(skip_empty_area=False) if filled else []
    return [[_as_text(cell, decimal) for cell in row] for row in rows]


def _check_extent(data: bytes) -> None:
    """Refuse a sheet whose rectangle, empty cells included, would not fit in memory."""
    if not zipfile.is_zipfile(io.BytesIO(data)):
        return
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        for name in archive.namelist():
            with archive.open(name) as member:
                if not (last := _LAST_CELL.search(member.read(4096))):
                    continue
            width = sum(26**place * (letter - 64) for place, letter in enumerate(last[1][::-1]))
            if width * int(last[2]) > MAX_CELLS:
                raise InputError(
                    f"A sheet reaches to cell {(last[1] + last[2]).decode()}, past the limit of "
                    f"{MAX_CELLS:,} cells. Delete stray cells, or save the table as CSV."
                )


def _as_text(cell: Any, decimal: str) -> str:
    if isinstance(cell, bool):
        return str(cell).upper()
    if isinstance(cell, float):
        return str(cell).removesuffix(".0").replace(".", decimal)
    return str(cell)
