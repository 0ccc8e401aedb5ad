"""Finding passwords and tokens in addresses, commands and scripts, by the way that they are written."""

import re
from collections.abc import Iterator, Mapping
from typing import NamedTuple
from urllib.parse import unquote


class Credential(NamedTuple):
    lead: str
    """What stands just before the value and marks it as a secret, such as `token=`. It may be empty."""
    value: str


_SECRET_NAME = re.compile(
    r"(?i)(?:token|secret|passw(?:or)?d|passphrase|(?<!by)(?<!com)pass|(?<!old)pwd?|jwt|bearer|cookie|credentials?"
    r"|(?:api|access|secret|private|auth)[_.-]?key|auth(?:ori[sz]ation)?|signature|(?<![a-z])sig)[\]_\d]*$"
)
_DOUBTFUL_NAME = re.compile(
    r"(?i)(?:key|code|sess(?:ion)?(?:_?id)?|sid|ticket|otp|nonce|hash|login|magic|invite|access|sso|^[tk])$"
)
"""`key=PROJ-7` is no secret, so these names count only with a value that looks random."""
_RANDOM = re.compile(r"^(?!.*(?:\+|%20)).{16,}|(?=[a-zA-Z]*\d)(?=\d*[a-zA-Z])[a-zA-Z\d]{10}")

# In each pattern, the group `name` must be the name of a secret, if the pattern has that group.
_VALUE = r"""['"]?)(?P<value>(?<=')[^'\n]+|(?<=")[^"\n]+|[^\s'";&|<>()`]+)"""
_IN_ADDRESSES = (
    # This one only looks ahead, so that it also finds the parameters of an address within a parameter.
    r"""(?<=[?&#;])(?=(?P<lead>(?P<name>[\w.\[\]-]+)=)(?P<value>[^&#;\s"'<>]+))""",
    r"://(?P<lead>[^/\s:@]*:)(?P<value>[^/\s]+)(?=@)",
    r"(?P<lead>://)(?P<value>[^/\s:@]{16,})(?=@)",
    r"(?P<lead>/(?:auth|invite|(?:auto)?login|magic(?:-link)?|session|sign-?in|sso|token)/)(?P<value>[\w.~-]{16,})",
)
_IN_COMMANDS = (
    # An assignment stands where a command could begin. Elsewhere, as in `grep PASS=1`, it is a text to look for.
    rf"""(?m)(?:^|[;&|(`]|\b(?:export|env)\b|\s-e\s|\w=\S*\s)\s*(?=(?P<lead>(?P<name>\w+)={_VALUE})""",
    r"""(?m)^\s*(?:(?:const|let|var) )?(?P<lead>\$?(?P<name>\w+) = ['"])(?P<value>[^'"\n]+)""",
    rf"(?<!\S)(?P<lead>--(?P<name>[\w-]+)[= ](?!-){_VALUE}",
    rf"\b(?:mysql\w*|mariadb\S*)\b[^\n|;&]*?\s(?P<lead>-p{_VALUE}",
    rf"\b(?:redis-cli\b[^\n|;&]*?\s(?=-a)|sshpass\s+(?=-p))(?P<lead>-[ap] ?{_VALUE}",
    r"""\bcurl\b[^\n|;]*?\s(?:-u|--user)[ =]?['"]?(?P<lead>[^\s:'"]*:)(?P<value>[^\s'"]+)""",
    r"""\s(?:-H|--header)[ =]?['"](?P<lead>(?P<name>[\w-]+): *(?:Basic |Bearer |[Tt]oken )?)(?P<value>[^'"\n]+)""",
)


def in_address(text: str) -> list[Credential]:
    """The credentials in the query, the fragment, the path or the `user:password@` of any address in the text."""
    # An address may be encoded within another, as in `?next=%2F%3Ftoken%3D1`.
    readings = dict.fromkeys([text, unquote(text)] if re.search("(?i)%3[DF]", text) else [text])
    return [found for reading in readings for found in _find(_IN_ADDRESSES, reading)]


def in_command(text: str) -> list[Credential]:
    """The credentials that a command or a script spells out. A reference such as `$NAME` is not one."""
    found = [*_find(_IN_COMMANDS, text), *in_address(text)]
    return [each for each in found if each.lead.endswith("'") or not each.value.startswith(("$", "`"))]


def in_variables(variables: Mapping[str, str]) -> list[Credential]:
    # The shell's own PWD is a folder.
    named = [Credential(f"{name}=", value) for name, value in variables.items() if name != "PWD"]
    secret = [each for each in named if each.value and _is_secret(each.lead[:-1], each.value)]
    return secret + [found for each in named for found in in_address(each.value)]


def _find(patterns: tuple[str, ...], text: str) -> Iterator[Credential]:
    for pattern in patterns:
        for match in re.finditer(pattern, text):
            if "name" not in match.groupdict() or _is_secret(match["name"], match["value"]):
                yield Credential(match["lead"], match["value"])


def _is_secret(name: str, value: str) -> bool:
    return bool(_SECRET_NAME.search(name) or (_DOUBTFUL_NAME.search(name) and _RANDOM.search(value)))
