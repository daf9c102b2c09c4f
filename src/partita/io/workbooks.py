"""The cells of an Excel or OpenDocument sheet, as text."""

import io
from typing import Any

from partita.io.files import parsing
from partita.runtime.errors import InputError, check_choice


def read_sheet(data: bytes, sheet: str | None, decimal: str = ".") -> list[list[str]]:
    """The rows of `sheet`, or of the only visible sheet that holds anything."""
    from python_calamine import CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum

    with parsing("workbook"):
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
        filled = [found for found in map(book.get_sheet_by_name, names) if found.height]
        if len(filled) > 1:
            raise InputError(
                f"The workbook has several sheets: {', '.join(found.name for found in filled)}. "
                "Name one with --sheet (sheet= in Python)."
            )
        rows = filled[0].to_python(skip_empty_area=False) if filled else []
    return [[_as_text(cell, decimal) for cell in row] for row in rows]


def _as_text(cell: Any, decimal: str) -> str:
    if isinstance(cell, bool):
        return str(cell).upper()
    if isinstance(cell, float):
        return str(cell).removesuffix(".0").replace(".", decimal)
    return str(cell)
