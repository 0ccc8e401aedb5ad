import gzip
from pathlib import Path

import pytest

from resume.core.textfile import read_text
from resume.errors import UsageError

TABLE = "env,backbone,memory,template,seed,arm,cut,field,status,success\nweb,m,notes-é,t,0,control,,,ok,1\n"
ARCHIVE = gzip.compress((Path(__file__).parents[1] / "analysis/clean.csv").read_bytes(), mtime=0)


def read(tmp_path, data):
    (path := tmp_path / "file").write_bytes(data)
    return read_text(path, 1 << 20)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-32", "cp1252"])
@pytest.mark.parametrize("text", ["", "é", "a: 1", "x: £5\n", "name: café", "Müller größe", "Pay €5 – “now”\n"])
def test_a_short_file_reads_in_every_documented_encoding(tmp_path, text, encoding):
    assert read(tmp_path, text.encode(encoding)) == text


@pytest.mark.parametrize("encoding", ["utf-8", "cp1252"])
def test_one_accent_at_the_end_of_a_long_file_decides_its_encoding(tmp_path, encoding):
    text = "memory,seed\n" * 50_000 + "notes-é,1\n"
    assert read(tmp_path, text.encode(encoding)) == text


@pytest.mark.parametrize("encoding", ["utf-16-le", "utf-16-be", "utf-32-le", "utf-32-be"])
def test_a_table_needs_no_byte_order_mark(tmp_path, encoding):
    assert read(tmp_path, TABLE.encode(encoding)) == TABLE


@pytest.mark.parametrize("title", ["BMW tasks", "MZ lab", "ID3", "OTTO"])
def test_a_title_that_begins_like_a_binary_format_is_still_text(tmp_path, title):
    assert read(tmp_path, f"{title}\n{TABLE}".encode()) == f"{title}\n{TABLE}"


@pytest.mark.parametrize(
    "data",
    [b"PK\x03\x04" + ARCHIVE, b"\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1", ARCHIVE, b"PAR1" + ARCHIVE],
    ids=["xlsx", "xls", "gzip", "parquet"],
)
def test_a_binary_file_is_refused_with_a_remedy(tmp_path, data):
    with pytest.raises(UsageError, match=r"binary file, not text.*as CSV"):
        read(tmp_path, data)
