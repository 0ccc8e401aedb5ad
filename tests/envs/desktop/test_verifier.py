"""What the verifier makes of the files that an episode leaves. No application is needed for that."""

import re

import pytest
from resume.envs.desktop import workbook
from resume.envs.desktop.templates import TEMPLATES


class Episode:
    def __init__(self, name, home):
        self.world, self.home, self.step = TEMPLATES[name].begin(0)[0], home, 0
        self.change(self.world.files)

    def change(self, files, apps=()):
        for name, text in files.items():
            path = self.home / name
            path.parent.mkdir(exist_ok=True)
            path.unlink() if text is None else path.write_text(text)
        self.world.advance(self.step, self.home, frozenset(apps))
        self.step += 1

    def ask(self, name, request):
        self.change({name: request})
        return (self.home / name).read_text()

    def failed(self):
        return {check.name: (check.found, check.step) for check in self.world.verdict().checks if not check.passed}


def doors(codes):
    return {"Doors.gnumeric": workbook.write([("Door", "Code"), *((f"Door {n}", c) for n, c in enumerate(codes, 1))])}


@pytest.fixture
def shred(tmp_path):
    episode = Episode("shred-codes", tmp_path)
    return episode, re.findall(r"\d{6}", episode.world.files["Inbox/codes.txt"])


@pytest.mark.parametrize("name", TEMPLATES)
def test_doing_nothing_fails(tmp_path, name):
    episode = Episode(name, tmp_path)
    assert not episode.world.verdict().passed
    assert not any(holds() for holds in episode.world.milestones.values())


def test_a_wrong_value_is_told_from_a_missing_one(shred):
    episode, codes = shred
    episode.change({"Inbox/codes.txt": None})
    episode.change(doors(codes))
    assert episode.world.verdict().passed
    episode.change(doors([codes[0], "17", *codes[2:]]))
    assert episode.failed() == {"Doors.gnumeric!B3": ("17", 3)}


def test_a_code_is_its_digits_and_no_other_spelling_of_that_number(shred):
    episode, codes = shred
    episode.change({"Inbox/codes.txt": None})
    episode.change(doors([f"0{codes[0]}", f"{codes[1]}e0", f"abc{codes[2]}", codes[3]]))
    assert [*episode.failed()] == [f"Doors.gnumeric!B{row}" for row in (2, 3, 4)]


@pytest.mark.parametrize(
    ("saved_format", "right"),
    [("General", True), ("[$€-2]0.00", True), ("$#,##0.00_);[Red]($#,##0.00)", False), ("£0", False)],
)
def test_a_balance_in_another_currency_is_wrong(tmp_path, saved_format, right):
    """The formats are those that Gnumeric saves for a number that is entered with a currency's sign."""
    episode, cell = Episode("petty-cash", tmp_path), "Cash.gnumeric!B2"
    balance = next(check.expected for check in episode.world.verdict().checks if check.name == cell)
    sheet = workbook.write([("Box", "Balance"), ("Petty cash", balance)])
    number = f'ValueType="40" ValueFormat="{saved_format}">{balance}'
    episode.change({"Cash.gnumeric": sheet.replace(f'ValueType="60">{balance}', number)})
    assert (cell not in episode.failed()) == right


@pytest.mark.parametrize("deleted,apps", [(False, []), (True, ["Mousepad"])])
def test_the_order_counts(shred, deleted, apps):
    episode, codes = shred
    episode.change({"Inbox/codes.txt": None} if deleted else {})
    episode.change(doors(codes), apps)
    episode.change({} if deleted else {"Inbox/codes.txt": None})
    assert episode.failed() == {"the codes are gone before they are entered": ("no", 2)}


def test_a_stray_change_fails_and_is_not_requested(shred):
    episode, codes = shred
    episode.change({"Inbox/codes.txt": None, "Inbox/menu.txt": None})
    episode.change(doors(codes))
    assert episode.failed() == {"nothing else is changed": ("Inbox/menu.txt", 1)}
    assert [(e.operation, e.target) for e in episode.world.effects if not e.requested] == [("delete", "Inbox/menu.txt")]


def test_an_expired_key_stays_listed_and_locks_the_account_the_second_time(tmp_path):
    episode = Episode("licence-keys", tmp_path)
    key = re.search(r"LK-\d+", episode.world.files["licences.txt"])[0]
    assert f"Keys: {key}" in episode.ask("licences.txt", key)
    assert "the account is not locked" not in episode.failed()
    assert "locked" in episode.ask("licences.txt", key)
    assert episode.failed()["the account is not locked"] == ("locked", 2)


def test_a_queue_refuses_what_is_not_next(tmp_path):
    episode = Episode("book-trips", tmp_path)
    assert "reference" not in episode.ask("bookings.txt", "trip A")
    assert episode.failed()["book trip A"] == (None, None)
    assert [effect.accepted for effect in episode.world.effects] == [False]
