"""Runs the `resume` command in this process, as the installed script would."""

import contextlib
import io
import sys
from typing import NamedTuple
from unittest import mock

from resume.cli import main


class Output(NamedTuple):
    status: int
    out: str
    err: str


def command(*arguments):
    out, err, status = io.TextIOWrapper(io.BytesIO(), encoding="utf-8", write_through=True), io.StringIO(), 0
    with (
        mock.patch.object(sys, "argv", ["resume", *map(str, arguments)]),
        contextlib.redirect_stdout(out),
        contextlib.redirect_stderr(err),
    ):
        try:
            main()
        except SystemExit as stop:
            status = stop.code or 0
    return Output(status, out.buffer.getvalue().decode(), err.getvalue())
