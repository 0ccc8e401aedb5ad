"""Telling a command that could not judge the task from one that judged it undone.

Missing work makes a check fail in many ways, such as a `KeyError` or a file that is absent. So only the signs below,
which the agent's work does not bring about, keep a failure from being scored.
"""

import re

TRY_AGAIN = 75
"""The status by which a command says that it cannot judge just now: `EX_TEMPFAIL` in sysexits.h."""
_CANNOT_RUN = (126, 127)
_CURL_GOT_NO_ANSWER = (6, 7, 28, 35, 52, 56)
_FAULT_IN_THE_COMMAND = re.compile(
    r"(?m)^(?:Syntax|Indentation|Name|Import|ModuleNotFound|Reference)Error: (?!.*JSON)|Cannot find module"
    r"|can't open file|sh: 0: (?:cannot|Can't) open|(?i:authentication failed|access denied for user)"
)
_NO_ANSWER = re.compile(
    r"(?i)connection (?:refused|reset|timed out)|ECONN(?:REFUSED|RESET)|(?:could not|couldn't|can't|cannot|failed to) "
    r"(?:connect|resolve|translate host)|name resolution|name or service not known|database is locked"
    r"|too many (?:clients|connections)|(?:http error|returned error:) 5\d\d|5\d\d server error"
)


def is_faulty(status: int, errors: str) -> bool:
    """Whether the command is itself wrong, so that it will fail however well the task is done."""
    mistyped = status in _CANNOT_RUN or (status == 2 and "syntax error" in errors.lower())
    return mistyped or bool(status and _FAULT_IN_THE_COMMAND.search(errors))


def got_no_answer(command: str, status: int, errors: str) -> bool:
    """Whether the command failed because a server that it asks is down."""
    silent_curl = status in _CURL_GOT_NO_ANSWER and re.search(r"\bcurl\b", command)
    return bool(status and (silent_curl or _NO_ANSWER.search(errors)))
