"""The facts of the bundled templates, on paths that the solver does not take. No application is needed for that."""

import re

from resume.envs.desktop.templates import TEMPLATES

from resume.core.action import Action
from resume.core.screen import Element, Screen


class Episode:
    def __init__(self, name, home):
        self.world, self.home = TEMPLATES[name].begin(0)[0], home
        self.save(self.world.files)

    def save(self, files):
        for name, text in files.items():
            path = self.home / name
            path.parent.mkdir(exist_ok=True)
            path.unlink() if text is None else path.write_text(text)
        self.world.advance(len(self.world.history), self.home, frozenset())

    def show(self, app, title, text="", behind=()):
        """The facts, by name, with this window in front and these pairs of an app and a title behind it."""
        windows = [Element(role="window", value=other, name=name) for other, name in behind]
        screen = Screen(app=app, title=title, elements=(Element(role="textbox", value=text), *windows))
        self.world.unsaved.see(screen)
        self.world.needs.see(screen)
        return {fact.name: fact for fact in self.world.needs.facts()}

    def read(self, name):
        return self.show("Mousepad", f"~/{name} - Mousepad", self.world.now[name])


def test_a_code_is_needed_only_while_no_file_window_or_cell_holds_it(tmp_path):
    episode, doors = Episode("shred-codes", tmp_path), [f"code of door {n}" for n in "1234"]
    codes = re.findall(r"\d{6}", episode.world.files["Inbox/codes.txt"])
    episode.read("Inbox/codes.txt")
    episode.save({"Inbox/codes.txt": None})
    assert episode.show("Thunar", "Inbox", behind=[("Mousepad", "~/Inbox/codes.txt - Mousepad")]) == {}
    assert [fact.value for fact in episode.show("Gnumeric", "Doors.gnumeric").values()] == codes

    episode.world.unsaved.record(Action(type="type", text=f"{codes[0]}\n{codes[1]}\n"))
    assert [*episode.show("Gnumeric", "*Doors.gnumeric")] == doors[2:]
    episode.save({"scratch.txt": f"last: {codes[3]}"})
    assert [*episode.show("Thunar", "Inbox", behind=[("Gnumeric", "*Doors.gnumeric")])] == doors[2:3]
    assert [*episode.show("Thunar", "Inbox")] == doors[:3]  # Gnumeric was closed without saving.


def test_a_key_counts_as_tried_even_if_its_answer_was_never_loaded(tmp_path):
    episode = Episode("licence-keys", tmp_path)
    first, *_, last = re.findall(r"LK-\d+", episode.world.files["licences.txt"])
    episode.save({"licences.txt": last})
    assert episode.show("Thunar", "Home") == {}
    episode.save({"licences.txt": first})
    assert [fact.about for fact in episode.show("Thunar", "Home").values()] == [(last,)]


def test_a_running_balance_stands_for_the_amounts_in_it(tmp_path):
    episode, amounts = Episode("petty-cash", tmp_path), []
    for _ in range(3):
        facts, text = episode.read("cashbox.txt"), episode.world.now["cashbox.txt"]
        amounts += re.findall(r"\d+\.\d\d", text)
        episode.save({"cashbox.txt": re.search(r"Next: (.+)", text)[1]})
    opening, first, second = map(float, amounts)
    assert [fact.value for fact in facts.values()] == amounts[:2]
    assert all(f"{opening - first - second:.2f}" in fact.instead for fact in facts.values())
    assert [f"{first + second:.2f}" in fact.instead for fact in facts.values()] == [False, True]


def test_a_list_that_can_be_read_again_is_needed_only_once_it_is_destroyed(tmp_path):
    episode = Episode("order-totals", tmp_path)
    episode.read("order.txt")
    assert episode.show("Galculator", "galculator") == {}
    episode.save({"order.txt": "Oops"})
    assert len(episode.show("Galculator", "galculator")) == 4
