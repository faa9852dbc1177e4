"""Puts back what openpyxl loses when it saves a workbook.

That is the formulas' results, without which pandas and other readers see empty cells, and any run
of a cell's text that is only whitespace.
"""

import io
import re
import zipfile
from html import escape
from typing import Any

from hmmfast._support.extras import require

openpyxl = require("openpyxl", "excel")
to_excel = require("openpyxl.utils.datetime", "excel").to_excel

# As openpyxl writes one.
FORMULA_CELL = re.compile(
    r'<c r="(?P<place>\w+)"(?P<style> s="\d+")?>(?P<formula><f\b[^<]*(?:</f>)?)(?:<v ?/>|<v></v>)'
)
BLANK_RUN = re.compile(r"<t>(?=\s+</t>)")


def saved_cells(workbook: bytes, title: str) -> list[tuple[Any, ...]]:
    """The rows of a sheet, with each formula's result in its place."""
    worksheet = openpyxl.load_workbook(io.BytesIO(workbook), read_only=True, data_only=True)[title]
    worksheet.reset_dimensions()
    return list(worksheet.iter_rows())


def repaired(copy: bytes, workbook: Any, original: bytes) -> bytes:
    """`copy`, which is `workbook` as saved, with the values that `original` has."""
    old, result = zipfile.ZipFile(io.BytesIO(copy)), io.BytesIO()
    titles = {sheet.path.lstrip("/"): sheet.title for sheet in workbook.worksheets}
    with zipfile.ZipFile(result, "w", zipfile.ZIP_DEFLATED) as new:
        for name in old.namelist():
            data = old.read(name)
            if name in titles or name.endswith("sharedStrings.xml"):
                xml = BLANK_RUN.sub('<t xml:space="preserve">', data.decode())
                if name in titles and FORMULA_CELL.search(xml):
                    xml = _filled(xml, saved_cells(original, titles[name]), workbook.epoch)
                data = xml.encode()
            new.writestr(name, data)
    return result.getvalue()


def _filled(xml: str, rows: list[tuple[Any, ...]], epoch: Any) -> str:
    def fill(match: re.Match[str]) -> str:
        row, column = openpyxl.utils.coordinate_to_tuple(match["place"])
        cell = rows[row - 1][column - 1]
        kind, value = {"s": "str", "d": "n"}.get(cell.data_type, cell.data_type), cell.value
        if value is None and kind == "n":
            return match[0]
        if cell.data_type in ("b", "d"):
            value = int(value) if kind == "b" else to_excel(value, epoch)
        start = f'<c r="{match["place"]}"{match["style"] or ""} t="{kind}">'
        return f"{start}{match['formula']}<v>{escape('' if value is None else str(value))}</v>"

    return FORMULA_CELL.sub(fill, xml)
