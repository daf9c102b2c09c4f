"""The cells of an Excel or OpenDocument sheet, as text."""

import io
import re
import zipfile
from typing import Any

from partita.io.files import check_readable, parsing
from partita.runtime.errors import InputError, check_choice

MAX_CELLS = 10**8
_MOST_LINES = 40  # of a sheet of notes
_PER_CELL = 100  # bytes that reading takes
_FILLED_CELL = re.compile(rb' r="([A-Z]{1,3})(\d{1,9})"[^>]*(?<!/)>')
_OPEN_DOCUMENT_TAG = re.compile(rb"<table:(?:covered-)?table(-row|-cell|)((?:\s[^>]*)?)>")
_REPEATS = re.compile(rb'-repeated="(\d{1,12})"')


def read_sheet(
    data: bytes, sheet: str | None, decimal: str = "."
) -> tuple[list[list[str]], list[str]]:
    """The rows of `sheet`, or of the only visible sheet with a table, and a note of any choice."""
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
        tables = filled if len(filled) < 2 else [s for s in filled if not _is_prose(s)] or filled
        if len(tables) > 1:
            raise InputError(
                f"The workbook has several sheets: {', '.join(found.name for found in filled)}. "
                "Name one with --sheet (sheet= in Python)."
            )
        rows = tables[0].to_python(skip_empty_area=False) if tables else []
    notes = [f"Read sheet {s.name!r}: the others hold only notes." for s in tables if filled[1:]]
    return [[_as_text(cell, decimal) for cell in row] for row in rows], notes


def _is_prose(sheet: Any) -> bool:
    """Whether a sheet is only a few lines of text, as a cover or a read-me is."""
    if sheet.height > _MOST_LINES:
        return False
    lines = [[cell for cell in row if cell != ""] for row in sheet.to_python()]
    return all(len(line) < 2 and all(isinstance(cell, str) for cell in line) for line in lines)


def _check_extent(data: bytes) -> None:
    """Refuse a sheet whose rectangle, empty cells included, would not fit in memory."""
    if not zipfile.is_zipfile(io.BytesIO(data)):
        return
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        for name in archive.namelist():
            if name == "content.xml":
                _check_rectangle(*_open_document_extent(archive.read(name)))
            elif "sheets/" in name:
                _check_rectangle(*_excel_extent(archive.read(name)))


def _check_rectangle(height: int, width: int) -> None:
    if height * width > MAX_CELLS:
        raise InputError(
            f"A sheet reaches to row {height:,} and column {width:,}, past the limit of "
            f"{MAX_CELLS:,} cells. Delete stray cells, or save the table as CSV."
        )
    check_readable(_PER_CELL * height * width)


def _excel_extent(xml: bytes) -> tuple[int, int]:
    """The last row and column that hold a value. The declared extent counts formatted cells."""
    letters, height = {b"A"}, 0
    for cell in _FILLED_CELL.finditer(xml):
        letters.add(cell[1])
        height = max(height, int(cell[2]))
    return height, max(map(_column_number, letters))


def _open_document_extent(xml: bytes) -> tuple[int, int]:
    """The last row and column that hold a value, where rows and cells may be stored as repeats."""
    row = column = height = width = 0
    for tag in _OPEN_DOCUMENT_TAG.finditer(xml):
        repeats = int(match[1]) if (match := _REPEATS.search(tag[2])) else 1
        if tag[1] != b"-cell":
            row, column = row + repeats if tag[1] else 0, 0
            continue
        column += repeats
        if b"value-type" in tag[2]:
            height, width = max(height, row), max(width, column)
    return height, width


def _column_number(letters: bytes) -> int:
    return sum(26**place * (letter - 64) for place, letter in enumerate(letters[::-1]))


def _as_text(cell: Any, decimal: str) -> str:
    if isinstance(cell, bool):
        return str(cell).upper()
    if isinstance(cell, float):
        return str(cell).removesuffix(".0").replace(".", decimal)
    return str(cell)
