"""Naming a site's certificate to Chromium, which knows it by the hash of its public key."""

import base64
import hashlib
import re

_VERSION_TAG = 0xA0
_FIELDS_BEFORE_THE_KEY = 5
"""In X.509: the serial number, the algorithm, the issuer, the validity and the subject."""


def key_hash(pem: bytes) -> str:
    """Of the first certificate in a PEM file. Raises `ValueError` if there is none."""
    found = re.search(rb"-----BEGIN CERTIFICATE-----(.*?)-----END CERTIFICATE-----", pem, re.S)
    try:
        der = base64.b64decode(found[1] if found else b"")
        at = _extent(der, _extent(der, 0)[0])[0]
        for _ in range(_FIELDS_BEFORE_THE_KEY + (der[at] == _VERSION_TAG)):
            at = _extent(der, at)[1]
        return base64.b64encode(hashlib.sha256(der[at : _extent(der, at)[1]]).digest()).decode()
    except (ValueError, IndexError):
        raise ValueError("it must name a PEM file with a line -----BEGIN CERTIFICATE-----") from None


def _extent(der: bytes, at: int) -> tuple[int, int]:
    """Where the content of the DER element at `at` starts and ends."""
    start, length = at + 2, der[at + 1]
    if length > 0x7F:
        start += length - 0x80
        length = int.from_bytes(der[at + 2 : start])
    return start, start + length
