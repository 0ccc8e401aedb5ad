"""Prints results with Rich. Nothing is cut short, and no name is read as markup."""

import re
import sys
from collections.abc import Sequence
from dataclasses import replace

from rich import box, table as rich_table
from rich.console import Console
from rich.text import Text

from resume.core.text import printable
from resume.report.tables import Table, trailing_caveats

PLAIN = str.maketrans({"–": "-", "−": "-", "÷": "/", "±": "+/-", "ρ": "rho"})


def print_tables(tables: Sequence[Table], console: Console) -> None:
    for table, caveats in zip(tables, trailing_caveats(tables), strict=True):
        console.print()
        _say(console, table.heading, "bold")
        if table.rows:
            console.print(_fitted(table, console), crop=False)
        for note in table.notes:
            _say(console, note, "dim" if table.rows else "")
        for caveat in caveats:
            console.print()
            _say(console, caveat, "yellow")


def _say(console: Console, text: str, style: str) -> None:
    for line in Text(_showable(text, console), style).wrap(console, console.width):
        line.rstrip()
        console.print(line)


def _fitted(table: Table, console: Console) -> rich_table.Table:
    """If the table is too wide for the console, and fits with each interval under its value, it is set that way."""
    if (wide := _grid(table, console)).width and wide.width <= console.width:
        return wide
    rows = [[name, *(re.sub(r" (?=\[|to )", "\n", cell) for cell in cells)] for name, *cells in table.rows]
    narrow = _grid(replace(table, rows=rows), console)
    return narrow if narrow.width and narrow.width <= console.width else wide


def _grid(table: Table, console: Console) -> rich_table.Table:
    grid = rich_table.Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, padding=(0, 0, 0, 1))
    for index, name in enumerate(table.header):
        grid.add_column(_lines(name, console), justify="right" if index else "left", no_wrap=True)
    for name, *numbers in table.rows:
        grid.add_row(Text(_showable(name, console)), *(_lines(cell, console) for cell in numbers))
    # The table keeps its natural width, even past the console's, so that no name or number is cut in half.
    grid.width = console.measure(grid, options=console.options.update_width(sys.maxsize)).maximum
    return grid


def _lines(cell: str, console: Console) -> Text:
    return Text("\n".join(_showable(line, console) for line in cell.split("\n")))


def _showable(text: str, console: Console) -> str:
    """Replace the characters that the console cannot encode, as in a pipe on Windows or an ASCII locale."""
    if not console.encoding.startswith("utf"):
        text = text.translate(PLAIN)
    return printable(text).encode(console.encoding, "backslashreplace").decode(console.encoding)
