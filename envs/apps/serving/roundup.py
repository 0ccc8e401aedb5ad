"""Roundup, with a tracker made from its own `classic` template."""

import os
import secrets
import shutil
from collections.abc import Iterable
from contextlib import closing
from pathlib import Path
from typing import Any
from wsgiref.types import StartResponse, WSGIApplication, WSGIEnvironment

from roundup import init, instance
from roundup.admin import AdminTool
from roundup.cgi.wsgi_handler import RequestDispatcher
from roundup.date import Date
from roundup.password import Password

from ..roundup import HOST, USER
from . import pager
from .parent import Start
from .server import LOOPBACK, set_clock, warm_up

_SETTINGS = {
    "tracker_name": "Tracker",
    "tracker_web": f"http://{HOST}/",
    "rdbms_backend": "sqlite",
    "indexer": "native-fts",
    "timezone": "UTC",
    "mail_domain": HOST,
    "mail_host": LOOPBACK,
    "mail_debug": os.devnull,  # mail is written to this file, and not sent
    "web_dynamic_compression": "no",
    "password_pbkdf2_default_rounds": "1000",  # the one password is random, and nobody is told it
}
_MINUTES_APART = 7 * 60
_SAMPLE = {"title": "Sample", "status": "unread", "priority": "bug", "assignee": USER, "keywords": ["sample"]}


def load(folder: Path) -> Start:
    home, empty = folder / "tracker", folder / "empty"
    init.install(str(home), AdminTool().listTemplates()["classic"]["path"], _SETTINGS)
    tracker = instance.open(str(home))
    tracker.init(Password(secrets.token_hex(), config=tracker.config))
    shutil.copytree(home / "db", empty)
    dispatcher = RequestDispatcher(str(home))
    dispatcher.tracker.detectors.append(pager.detector)
    config = dispatcher.tracker.config

    def signed_in(request: WSGIEnvironment, respond: StartResponse) -> Iterable[bytes]:
        """Make every request as `USER`, in the way that a web server with single sign-on would."""
        body: Iterable[bytes] = dispatcher({**request, "REMOTE_USER": USER}, respond)
        return body

    def start(data: Path, port: int, settings: Any) -> WSGIApplication:
        config.DATABASE = str(shutil.copytree(empty, data / "db"))
        config.TRACKER_WEB = f"http://{settings['host'] or f'{LOOPBACK}:{port}'}/"
        with closing(dispatcher.tracker.open("admin")) as db:
            _seed(db, settings["issues"], settings["users"], settings["keywords"])
        return signed_in

    sample = {**_SAMPLE, "messages": [{"author": USER, "text": "Sample"}], "superseders": [], "files": {}}
    start(folder, 0, {"host": HOST, "issues": [sample], "users": [USER], "keywords": ["sample"]})
    warm_up(signed_in, "/", "/issue1", "/issue?@template=search", "/rest/data/status", "/@@file/style.css")
    return start


def _seed(db: Any, issues: list[dict[str, Any]], users: list[str], keywords: list[str]) -> None:
    set_clock(-_MINUTES_APART * (len(issues) + 1))
    for name in users:
        db.user.create(username=name, realname=name.capitalize(), roles="User")
    for name in keywords:
        db.keyword.create(name=name)
    for age, issue in zip(range(len(issues), 0, -1), issues, strict=True):
        set_clock(-_MINUTES_APART * age)
        db.setCurrentUser(issue["messages"][0]["author"] if issue["messages"] else USER)
        db.issue.create(
            title=issue["title"],
            status=issue["status"],
            priority=issue["priority"],
            assignedto=issue["assignee"] or None,
            keyword=issue["keywords"],
            superseder=[str(number) for number in issue["superseders"]],
            messages=[db.msg.create(author=m["author"], content=m["text"], date=Date()) for m in issue["messages"]],
            files=[db.file.create(name=name, type="text/plain", content=text) for name, text in issue["files"].items()],
        )
    db.commit()
    set_clock()
