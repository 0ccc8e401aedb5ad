"""The keys that a web task adds to a task file."""

import base64
import hashlib
import re
from collections.abc import Callable, Iterable
from itertools import chain
from pathlib import Path
from typing import Annotated, Any
from urllib.parse import urlsplit

from cryptography import x509
from cryptography.exceptions import UnsupportedAlgorithm
from cryptography.hazmat.primitives.serialization import Encoding, PublicFormat
from pydantic import AfterValidator, BeforeValidator, Field, ValidationInfo

from resume.core.address import address_problem

from ..taskfile.credentials import Credential, in_address
from ..taskfile.files import Files, read_beside
from ..taskfile.tasks import FOLDER_VARIABLE, Text, UserTask

_SCRIPT = re.compile(r"[\w./~-]+\.(?:sh|bash|py|js|mjs|ts|rb|php|pl|sql)\b")


def _address(text: str) -> str:
    if address_problem(text):
        raise ValueError("write a whole address, such as http://localhost:8000/")
    if "@" in urlsplit(text).netloc:
        raise ValueError("an address may hold no user name or password; let the agent sign in, or give a token")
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
    """Chromium knows a certificate by the hash of its public key. This is that of the first one in the file."""
    pem = read_beside(name, info)
    try:
        key = x509.load_pem_x509_certificate(pem).public_key()
    except (ValueError, UnsupportedAlgorithm, x509.InvalidVersion):
        raise ValueError("it must name a PEM file with a line -----BEGIN CERTIFICATE-----") from None
    der = key.public_bytes(Encoding.DER, PublicFormat.SubjectPublicKeyInfo)
    return base64.b64encode(hashlib.sha256(der).digest()).decode()


def _one_or_more(value: Any) -> Any:
    """Take a single text as a list of one. It is not split at commas, because addresses and patterns hold them."""
    return [value] if isinstance(value, str) else value


Address = Annotated[Text, AfterValidator(_address)]
Patterns = Annotated[tuple[Annotated[str, AfterValidator(_pattern)], ...], BeforeValidator(_one_or_more)]


class WebTask(UserTask):
    url: Address
    reset: Text
    apps: dict[Text, Address] = {}
    origins: Annotated[tuple[Address, ...], BeforeValidator(_one_or_more)] = ()
    volatile: Patterns = ()
    files: Annotated[Files, AfterValidator(_uploads)] = {}
    # These say how the site is served, and so are no part of the task's version.
    secrets: Annotated[tuple[Text, ...], BeforeValidator(_one_or_more)] = Field((), exclude=True)
    harmless_errors: Patterns = Field((), exclude=True)
    parallel: bool = Field(False, exclude=True)
    certificate: Annotated[Text, AfterValidator(_certificate)] | None = Field(None, exclude=True)
    """The hash of its key."""

    def credentials(self) -> list[Credential]:
        return [*self.site_credentials(), *super().credentials()]

    def site_credentials(self, filled: Callable[[str], str] = str) -> list[Credential]:
        """The secrets that the browser may come to show. `filled` puts an episode's values into an address."""
        addresses = map(filled, (self.url, *self.apps.values(), *self.origins))
        return [*(Credential("", secret) for secret in self.secrets), *chain(*map(in_address, addresses))]

    def named_files(self, commands: str) -> Iterable[Path]:
        """The scripts that the commands name. Any other file may be the site's database, which keeps changing."""
        names = _SCRIPT.findall(re.sub(rf"""\$\{{?{FOLDER_VARIABLE}\}}?"?/""", "", commands))
        return [self.folder / name for name in names]
