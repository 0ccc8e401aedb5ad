import pytest

from resume.core.action import MEANINGS, Action
from resume.core.screen import Element, Screen
from resume.errors import UsageError
from resume.play.commands import parse, split

SCREEN = Screen(
    size=(100, 100), elements=(Element(role="textbox"), Element(role="combobox", options=("Euro", "US dollar")))
)


def read(line):
    return parse(*split(line), tuple(MEANINGS), SCREEN)


@pytest.mark.parametrize(
    ("line", "fields"),
    [
        ("  Click [1]\r", {"type": "click", "element": 1}),
        ("hover 1", {"type": "hover", "element": 1}),
        ("double click 20,30", {"type": "double_click", "x": 20, "y": 30}),
        ("type 0 2 for  Zoë", {"type": "type", "element": 0, "text": "2 for  Zoë"}),
        ('type 0 ""', {"type": "type", "element": 0}),
        ('type "12 monkeys"', {"type": "type", "text": "12 monkeys"}),
        ("select 1 us dollar", {"type": "select", "element": 1, "text": "US dollar"}),
        ("scroll down", {"type": "scroll", "text": "down"}),
        ("scroll 1 up", {"type": "scroll", "element": 1, "text": "up"}),
        ("drag 0 5,6", {"type": "drag", "element": 0, "to_x": 5, "to_y": 6}),
        ("answer 42", {"type": "answer", "text": "42"}),
        ("give up", {"type": "give_up"}),
    ],
)
def test_commands(line, fields):
    assert read(line) == Action(**fields)


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("clik 1", "Did you mean 'click'"),
        ("click", "click N"),
        ("click 2", "no element 2"),
        ("click " + "9" * 5000, "click N"),
        ("click 500,1", "outside the screen"),
        ("type 0", "type N TEXT"),
        ("type hello", "type N TEXT"),
        ("select 1 Yen", '"Euro", "US dollar"'),
        ("scroll sideways", "up, down"),
        ("done with the first", "as: done"),
        ("type 0 a\x1b[Db", "control character"),
        ("type 0 \udcff", "not text"),
    ],
)
def test_typos(line, message):
    with pytest.raises(UsageError, match=message):
        read(line)
