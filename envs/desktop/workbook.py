"""Gnumeric's own file format: XML, which it saves compressed."""

import gzip
import re
import zlib
from collections.abc import Sequence
from xml.etree import ElementTree
from xml.sax.saxutils import escape

SUFFIX = ".gnumeric"
_NAMESPACE = "http://www.gnumeric.org/v10.dtd"
_NUMBER = "40"
_CURRENCY_SIGN = re.compile(r"(?<!\[)[$€£¥]")
"""In a format such as `[$€-2]0.00`, the dollar after the bracket only announces the sign."""
_DOCUMENT = """\
<?xml version="1.0" encoding="UTF-8"?>
<gnm:Workbook xmlns:gnm="{namespace}">
  <gnm:SheetNameIndex><gnm:SheetName>Sheet1</gnm:SheetName></gnm:SheetNameIndex>
  <gnm:Sheets><gnm:Sheet>
    <gnm:Name>Sheet1</gnm:Name>
    <gnm:Cols DefaultSizePts="130"/>
    <gnm:Cells>{cells}</gnm:Cells>
  </gnm:Sheet></gnm:Sheets>
</gnm:Workbook>
"""


def write(rows: Sequence[Sequence[str]]) -> str:
    """A workbook of one sheet whose cells hold text."""
    cells = (
        f'<gnm:Cell Row="{row}" Col="{column}" ValueType="60">{escape(text)}</gnm:Cell>'
        for row, texts in enumerate(rows)
        for column, text in enumerate(texts)
    )
    return _DOCUMENT.format(namespace=_NAMESPACE, cells="".join(cells))


def read(data: bytes) -> dict[str, str] | None:
    """What was entered in each cell of the first sheet, by its name. None if this is not a workbook."""
    try:
        root = ElementTree.fromstring(gzip.decompress(data) if data.startswith(b"\x1f\x8b") else data)
    except (ElementTree.ParseError, OSError, EOFError, zlib.error):
        return None
    cells = root.iterfind("g:Sheets/g:Sheet[1]/g:Cells/g:Cell", {"g": _NAMESPACE})
    return {f"{_letters(int(cell.attrib['Col']))}{int(cell.attrib['Row']) + 1}": _entered(cell) for cell in cells}


def _entered(cell: ElementTree.Element) -> str:
    """Gnumeric saves 168.72 as 168.720000000000000001, and the sign of $168.72 as a part of its format."""
    if not (cell.text and cell.get("ValueType") == _NUMBER):
        return cell.text or ""
    sign = _CURRENCY_SIGN.search(cell.get("ValueFormat", ""))
    return f"{sign[0] if sign else ''}{float(cell.text):.15g}"


def _letters(column: int) -> str:
    return (_letters(column // 26 - 1) if column >= 26 else "") + chr(ord("A") + column % 26)
