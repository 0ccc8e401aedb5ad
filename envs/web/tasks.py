"""The keys that a web task adds to a task file."""

import re
from collections.abc import Iterable
from pathlib import Path
from typing import Annotated, Any
from urllib.parse import urlsplit

from pydantic import AfterValidator, BeforeValidator, Field, ValidationInfo

from ..browser.certificates import key_hash
from ..taskfile.files import Files, read_beside
from ..taskfile.tasks import FOLDER_VARIABLE, Text, UserTask

_SCRIPT = re.compile(r"[\w./~-]+\.(?:sh|bash|py|js|mjs|ts|rb|php|pl|sql)\b")


def _address(text: str) -> str:
    try:
        url = urlsplit(text)
        sound = url.scheme in ("http", "https") and url.hostname and url.port != 0 and not re.search(r"\s", url.netloc)
    except ValueError:
        sound = False
    if not sound:
        raise ValueError("write a whole address, such as http://localhost:8000/")
    if "@" in url.netloc:
        raise ValueError("an address is recorded with every step, so it may hold no user name or password")
    return text


def _pattern(text: str) -> str:
    try:
        if re.search(text, ""):
            raise ValueError(f"{text!r} matches empty text, and so everywhere")
    except (re.error, OverflowError, RecursionError) as error:
        raise ValueError(f"{text!r} is not a regular expression ({error})") from None
    return text


def _uploads(files: dict[str, bytes]) -> dict[str, bytes]:
    if nested := [name for name in files if "/" in name]:
        raise ValueError(f"{nested[0]!r} must be a name without a folder; write 'NAME: {{from: PATH}}'")
    return files


def _certificate(name: str, info: ValidationInfo) -> str:
    return key_hash(read_beside(name, info))


def _one_or_more(value: Any) -> Any:
    """Not split at commas, which addresses and patterns hold."""
    return [value] if isinstance(value, str) else value


Address = Annotated[Text, AfterValidator(_address)]


class WebTask(UserTask):
    url: Address
    reset: Text
    apps: dict[Text, Address] = {}
    origins: Annotated[tuple[Address, ...], BeforeValidator(_one_or_more)] = ()
    volatile: Annotated[tuple[Annotated[str, AfterValidator(_pattern)], ...], BeforeValidator(_one_or_more)] = ()
    files: Annotated[Files, AfterValidator(_uploads)] = {}
    # These two say how the site is served, and so are no part of the task's version.
    parallel: bool = Field(False, exclude=True)
    certificate: Annotated[Text, AfterValidator(_certificate)] | None = Field(None, exclude=True)
    """The hash of its key."""

    def named_files(self, commands: str) -> Iterable[Path]:
        """Scripts only. Any other file may be the site's database, which changes with every episode."""
        names = _SCRIPT.findall(re.sub(rf"""\$\{{?{FOLDER_VARIABLE}\}}?"?/""", "", commands))
        return [self.folder / name for name in names]
