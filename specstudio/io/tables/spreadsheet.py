"""Excel workbooks. A sheet is read as its CSV export would be, titles, rows of units and all."""

import csv
import io
import warnings
import zipfile
from datetime import datetime, time
from typing import Any

from specstudio.engine.errors import InputError
from specstudio.io.limits import MAX_TEXT_BYTES, check_limit
from specstudio.io.tables.raw import RawTable
from specstudio.io.tables.text import read_text, text_lines


def read_spreadsheet(content: bytes) -> RawTable:
    """The visible sheet that holds the most."""
    members = (
        zipfile.ZipFile(io.BytesIO(content)).infolist() if zipfile.is_zipfile(io.BytesIO(content)) else []
    )
    if not any(member.filename == "xl/workbook.xml" for member in members):
        raise InputError(
            "It is an archive, or a spreadsheet of another kind. Save the table as CSV or .xlsx."
        )
    check_limit(sum(member.file_size for member in members), MAX_TEXT_BYTES, "bytes when unpacked")
    from openpyxl import load_workbook

    with warnings.catch_warnings(action="ignore", category=UserWarning):  # About styles that it skips.
        book = load_workbook(io.BytesIO(content), read_only=True, data_only=True)
        sheets = {sheet.title: _as_text(sheet) for sheet in book.worksheets if sheet.sheet_state == "visible"}
    title = max(sheets, key=lambda title: len(sheets[title]))
    table = read_text(text_lines(sheets[title]))
    if others := [other for other, text in sheets.items() if text and other != title]:
        table.remarks.append(f"Only the largest sheet, '{title}', is read, and not {', '.join(others)}.")
    return table


def _as_text(sheet: Any) -> str:
    sheet.reset_dimensions()  # Some programs state them wrongly.
    rows = [list(map(_cell, row)) for row in sheet.iter_rows(values_only=True)]
    rows = [row for row in rows if any(row)]
    width = max(map(len, rows), default=0)
    check_limit(width * len(rows), MAX_TEXT_BYTES, "cells")
    text = io.StringIO()
    csv.writer(text, delimiter="\t").writerows(row + [""] * (width - len(row)) for row in rows)
    return text.getvalue()


def _cell(value: Any) -> str:
    if isinstance(value, datetime) and value.time() == time():
        return value.date().isoformat()
    return "" if value is None else str(value)
