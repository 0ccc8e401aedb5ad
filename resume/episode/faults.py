"""Says what an exception was, where it came from, and whether the note format is to blame."""

import sysconfig
import traceback
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from resume.backbone import Backbone
from resume.core.memory import Memory
from resume.errors import Broken, Diverged, Halt, UsageError
from resume.rundir.records import FORMAT_FAULT

_NOT_THE_USERS = (str(Path(__file__).parents[1]), *(sysconfig.get_path(name) for name in ("stdlib", "purelib")))
_HANDLE_NOTES = ("resume.core.budget", "resume.core.deletion", "resume.agents.notes", "resume.core.memory")
"""An error in these modules is the format's fault: it returned a bad value, and is no longer on the stack."""


def describe(error: BaseException) -> str:
    """Describe an error in one line. A bug gets its file and line, in the user's own code if any is on the stack."""
    if isinstance(error, Broken):
        return str(error)[:1000]
    frames = traceback.extract_tb(error.__traceback__)
    theirs = [f for f in frames if not f.filename.startswith(_NOT_THE_USERS) and not f.filename.startswith("<")]
    place = "".join(f" ({Path(f.filename).name}, line {f.lineno})" for f in (theirs or frames)[-1:])
    return f"{type(error).__name__}: {str(error)[:600]}{place}"


@contextmanager
def naming_format_faults() -> Iterator[None]:
    """Mark errors from a format's code. They may hide the format's failures, so the tables report them apart."""
    try:
        yield
    except (Broken, Diverged, Halt, UsageError):
        raise
    except Exception as error:
        if _raised_by_format(error):
            raise Broken(FORMAT_FAULT + describe(error)) from error
        raise


def _raised_by_format(error: Exception) -> bool:
    frames = [frame for frame, _ in traceback.walk_tb(error.__traceback__)]
    owners = [frame.f_locals.get("self") for frame in frames]
    if any(isinstance(owner, Backbone) for owner in owners):  # The format only called a backbone, which raised.
        return False
    modules = (frame.f_globals.get("__name__") for frame in frames)
    return any(isinstance(owner, Memory) for owner in owners) or any(name in _HANDLE_NOTES for name in modules)
