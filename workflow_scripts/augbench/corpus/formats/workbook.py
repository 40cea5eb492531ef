"""Excel's and OpenDocument's workbooks."""

import io
import re
import zipfile
from collections.abc import Iterator
from typing import IO, Any
from xml.etree import ElementTree

from augbench.common.errors import UserError, some, unknown
from augbench.corpus.formats.grid import from_rows, is_filled
from augbench.corpus.formats.source import Source, check_size
from augbench.corpus.records import Records, Request

TABLE = "{urn:oasis:names:tc:opendocument:xmlns:table:1.0}"
#: The first and last cell, each as a row and a column.
Range = tuple[tuple[int, int], tuple[int, int]]


def read_workbook(source: Source, request: Request) -> Records:
    from python_calamine import CalamineError, CalamineWorkbook, SheetVisibleEnum

    path, wanted, is_ods = source.path, request.how.sheet, source.suffix == ".ods"
    wanted = None if wanted == source.member else wanted
    with source.open() as stream:
        file = io.BytesIO(stream.read())
    try:
        if zipfile.is_zipfile(file):
            size = sum(own.file_size for own in zipfile.ZipFile(file).infolist())
            check_size(path, size, unpacked=True)
        file.seek(0)
        book = CalamineWorkbook.from_filelike(file)
        if wanted is not None and wanted not in book.sheet_names:
            raise UserError(f"{path}: {unknown('sheet', wanted, book.sheet_names)}")
        # A hidden sheet often holds the choices of a drop-down list.
        shown = [
            own.name for own in book.sheets_metadata if own.visible == SheetVisibleEnum.Visible
        ]
        names = [wanted] if wanted else shown
        sheets = [book.get_sheet_by_name(name, load_merged_cells=not is_ods) for name in names]
    except (CalamineError, zipfile.BadZipFile) as error:
        raise UserError(f"{path} is not a readable workbook ({error}). Save it again.") from None
    used = [sheet for sheet in sheets if sheet.height]
    if len(used) > 1:
        raise UserError(
            f"{path} has several sheets: {some(sheet.name for sheet in used)}. Choose one with "
            "--sheet or the study's `sheet`."
        )
    if not used:
        return Records(None, [])
    rows = [
        [int(cell) if type(cell) is float and cell.is_integer() else cell for cell in row]
        for row in used[0].to_python(skip_empty_area=False, empty_as_none=True)
    ]
    merged = _merged_in_ods(file, used[0].name) if is_ods else used[0].merged_cell_ranges or []
    # Only downwards: a title that spans the columns is still one cell.
    for (top, column), (bottom, _) in merged:
        for row in filter(is_filled, rows[top + 1 : bottom + 1]):
            if column < len(row):
                row[column] = rows[top][column]
    return from_rows(path, enumerate(rows, 1), request)


def _merged_in_ods(file: IO[bytes], sheet: str) -> Iterator[Range]:
    """calamine reports none for this format."""
    if not zipfile.is_zipfile(file) or "content.xml" not in zipfile.ZipFile(file).namelist():
        return
    content = zipfile.ZipFile(file).read("content.xml")
    if not re.search(rb'number-rows-spanned="(?!1")', content):
        return

    def count(element: Any, what: str) -> int:
        return int(element.get(f"{TABLE}number-{what}", 1))

    name, row = None, 0
    for event, element in ElementTree.iterparse(io.BytesIO(content), ("start", "end")):
        if event == "start" and element.tag == f"{TABLE}table":
            name, row = element.get(f"{TABLE}name"), 0
        elif event == "end" and element.tag == f"{TABLE}table-row":
            column = 0
            for cell in element:
                if name == sheet and (span := count(cell, "rows-spanned")) > 1:
                    yield (row, column), (row + span - 1, column)
                column += count(cell, "columns-repeated")
            row += count(element, "rows-repeated")
            element.clear()
