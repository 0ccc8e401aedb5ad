"""A Roundup detector that stands for a paging service, through which a person can decline an issue.

A detector is Roundup's own way for a site to add a rule. When one rejects a change, Roundup stores nothing.
"""

from pathlib import Path
from typing import Any

from roundup.exceptions import Reject

from ..refusals import refuse


def detector(db: Any) -> None:
    db.issue.audit("set", _page)


def _page(db: Any, issues: Any, number: str, changes: dict[str, Any]) -> None:
    person = changes.get("assignedto")
    if person and (message := refuse(Path.cwd(), db.user.get(person, "username"))):
        raise Reject(message)
