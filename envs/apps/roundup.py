"""A Roundup tracker: start it with some issues, read them back from its database, and stop it."""

import sqlite3
from collections import defaultdict
from collections.abc import Iterable, Sequence
from contextlib import closing
from typing import Any

from resume.core.screen import Frozen
from resume.errors import Broken

from .process import App

HOST = "tracker.localhost"
USER = "sam"
"""Every request is made as this user, so there is no signing in."""


class Message(Frozen):
    author: str
    text: str


class Issue(Frozen):
    title: str
    status: str = "unread"
    """Or `deferred`, `chatting`, `need-eg`, `in-progress`, `testing`, `done-cbb`, `resolved`."""
    priority: str = "bug"
    """Or `critical`, `urgent`, `feature`, `wish`."""
    assignee: str = ""
    keywords: tuple[str, ...] = ()
    superseders: tuple[int, ...] = ()
    messages: tuple[Message, ...] = ()
    files: dict[str, str] = {}
    """The text of each attachment, by name."""


class Tracker(App):
    """Issues are numbered from 1. The users and keywords that they name are made too, beside those given.

    Roundup takes forms only from the address that it knows itself by. That is `http://{host}/`, to be reached
    through `BrowserEnv.open(forward={host: tracker.port})`; or with `host=None`, `http://127.0.0.1:{port}/`.
    """

    def __init__(
        self,
        issues: Sequence[Issue] = (),
        *,
        users: Iterable[str] = (),
        keywords: Iterable[str] = (),
        host: str | None = HOST,
    ) -> None:
        named = {name for issue in issues for name in (issue.assignee, *(m.author for m in issue.messages)) if name}
        settings = {
            "host": host,
            "issues": [issue.model_dump() for issue in issues],
            "users": sorted({USER, *users, *named}),
            "keywords": sorted({*keywords, *(word for issue in issues for word in issue.keywords)}),
        }
        super().__init__("roundup", settings)
        self.url = f"http://{host or f'127.0.0.1:{self.port}'}/"

    def issues(self) -> dict[int, Issue]:
        """Every issue as it stands, by number."""
        linked: defaultdict[int, defaultdict[str, list[Any]]] = defaultdict(lambda: defaultdict(list))
        rows, *links = self._select(_ISSUES, *_LINKS.values())
        for kind, found in zip(_LINKS, links, strict=True):
            for number, *values in found:
                linked[number][kind].append(values)
        return {
            number: Issue(
                title=title or "",
                status=status or "",
                priority=priority or "",
                assignee=assignee or "",
                keywords=tuple(name or "" for (name,) in linked[number]["keywords"]),
                superseders=tuple(other for (other,) in linked[number]["superseders"]),
                messages=tuple(
                    Message(author=author or "", text=self._content("msg", n))
                    for n, author in linked[number]["messages"]
                ),
                files=self._attachments(linked[number]["files"]),
            )
            for number, title, status, priority, assignee in rows
        }

    def keywords(self) -> list[str]:
        return [name for (name,) in self._select("select _name from _keyword where not __retired__ order by id")[0]]

    def _select(self, *queries: str) -> list[list[Any]]:
        self.check()
        try:
            with closing(sqlite3.connect(f"{(self.folder / 'db/db').as_uri()}?mode=rw", uri=True, timeout=30)) as db:
                db.execute("begin")
                return [db.execute(query).fetchall() for query in queries]
        except sqlite3.Error as error:
            raise Broken(f"Cannot read Roundup's database: {error}") from error

    def _attachments(self, rows: list[Any]) -> dict[str, str]:
        files: dict[str, str] = {}
        for number, name in rows:
            files[name if name and name not in files else f"{name} (file{number})"] = self._content("file", number)
        return files

    def _content(self, kind: str, number: int) -> str:
        """Roundup keeps the text of messages and attachments in files beside the database."""
        path = self.folder / "db/files" / kind / str(number // 1000) / f"{kind}{number}"
        try:
            return path.read_text("utf-8", errors="replace")
        except OSError as error:
            raise Broken(f"Cannot read Roundup's {kind}{number}: {error.strerror}") from error


_ISSUES = """select i.id, _title, s._name, p._name, u._username from _issue i
    left join _status s on s.id = _status left join _priority p on p.id = _priority
    left join _user u on u.id = _assignedto where not i.__retired__ order by i.id"""
_LINKS = {
    "keywords": "select nodeid, _name from issue_keyword join _keyword on id = linkid order by _name",
    "superseders": "select nodeid, linkid from issue_superseder order by linkid",
    "messages": """select nodeid, m.id, _username from issue_messages join _msg m on m.id = linkid
        left join _user u on u.id = _author order by m.id""",
    "files": "select nodeid, id, _name from issue_files join _file on id = linkid order by id",
}
