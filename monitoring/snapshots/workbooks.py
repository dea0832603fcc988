"""Excel and OpenDocument sheets, read by calamine as the text of their CSV export."""

import zipfile
from typing import IO, Any

import pandas as pd
from python_calamine import (
    CalamineError,
    CalamineWorkbook,
    CellError,
    PasswordError,
    SheetTypeEnum,
)

from whydrift.explainers.errors import InputError
from whydrift.monitoring.snapshots import limits
from whydrift.monitoring.snapshots.grids import TITLE_ROWS, Cells, below_header, find_header


def read_workbook(file: IO[bytes], keys: set[str], sheet: str | None) -> Cells:
    if zipfile.is_zipfile(file):
        unpacked = sum(member.file_size for member in zipfile.ZipFile(file).infolist())
        limits.check_bytes(unpacked, limits.MAX_WORKBOOK_BYTES)
    file.seek(0)
    try:
        book = CalamineWorkbook.from_filelike(file)
    except PasswordError:
        raise InputError("The workbook has a password. Save a copy without one.") from None
    with book:
        names = [one.name for one in book.sheets_metadata if one.typ == SheetTypeEnum.WorkSheet]
        if sheet is None and len(names) > 1:
            fits = {name: find_header(_rows(book, name, TITLE_ROWS), keys)[1] for name in names}
            names = [name for name in names if fits[name] == max(fits.values())]
        if sheet not in (None, *names) or (sheet is None and len(names) > 1):
            raise InputError(f"Choose a sheet with --sheet: one of {', '.join(map(repr, names))}.")
        columns = zip(*_rows(book, sheet or names[0]), strict=True)
        grid = {at: pd.Series(map(_text, cells), dtype="str") for at, cells in enumerate(columns)}
    return Cells(below_header(pd.DataFrame(grid), keys), typed=False)


def _rows(book: CalamineWorkbook, name: str, most: int | None = None) -> list[list[Any]]:
    try:
        sheet = book.get_sheet_by_name(name, load_merged_cells=False)
    except CalamineError as error:
        if "limit exceeded" in str(error):
            raise _too_large(name) from None
        raise
    if most is None:
        if sheet.height * sheet.width > limits.MAX_WORKBOOK_CELLS:
            raise _too_large(name)
        limits.check_shape(sheet.height - TITLE_ROWS, sheet.width)
    # By default a failed formula would read as an empty cell, and so as a missing value.
    return sheet.to_python(nrows=most, preserve_errors=True)


def _text(cell: object) -> str:
    if isinstance(cell, float):  # a sheet knows no integers
        return repr(cell).removesuffix(".0")
    return cell.value if isinstance(cell, CellError) else str(cell)


def _too_large(name: str) -> InputError:
    return InputError(
        f"The sheet {name!r} spans more than {limits.MAX_WORKBOOK_CELLS:,} cells, the limit. "
        "Clear any stray cell far from the table, or save it as CSV."
    )
