"""`--load` refuses what it cannot use, before anything is run."""

import pytest
from support.command import command


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        (["--load", "0"], "--load: '0' is not valid: a load is a level from 1 up"),
        (["--load", "abc"], "--load: 'abc' is not valid: a load is a level from 1 up"),
        (["--load", "2.5"], "--load: '2.5' is not valid: a load is a level from 1 up"),
        (["--load", "5-2"], "--load: '5-2' is not valid: a load is a level from 1 up"),
        (["--load", "6"], "--load 6 is too high: the levels of"),
        (["--load", "2", "--tasks", "one-time-code"], "--load needs templates with a dial, and 'one-time-code'"),
    ],
)
def test_a_bad_load_gets_a_clear_message(tmp_path, flags, message):
    status, _, err = command("run", "pressure", *flags, "--out", tmp_path / "run")
    assert status == 2 and message in err and not (tmp_path / "run").exists()
