"""How the reference backbone does some of the tasks, and how many steps that takes on a given problem."""

import math
import re
from collections.abc import Callable
from dataclasses import dataclass
from datetime import datetime
from typing import Any, NamedTuple

from resume.core.environment import Solver
from resume.reference.mind import Mind

SUBMITTED = "Your answer was submitted."


class Problem(NamedTuple):
    """What `Solution.steps` may read to count a task's steps. A solver never sees it, so cannot cheat."""

    words: dict[str, str]
    seed: int
    evaluate: Callable[[str], Any]


@dataclass(frozen=True)
class Solution:
    pattern: str
    answer: Callable[..., None]
    steps: Callable[[Problem], int]
    """Counts the actions up to and including the one that submits."""

    @property
    def solver(self) -> Solver:
        def solve(mind: Mind, **words: str) -> None:
            if mind.find(SUBMITTED) is None:
                self.answer(mind, **words)
                mind.give_up("I cannot find a way on from this screen.")

        return Solver(self.pattern, solve)

    def length(self, instruction: str, seed: int, evaluate: Callable[[str], Any]) -> int:
        match = re.fullmatch(self.pattern, instruction)
        if match is None:
            raise ValueError(f"The miniwob package has a new wording, which its solver does not know: {instruction}")
        return self.steps(Problem(match.groupdict(), seed, evaluate)) + 1  # declaring done is a step too


def _where(mind: Mind, pattern: str = ".*", role: str | None = None, after: int = 0) -> list[int]:
    """Indices of the elements whose name fits. Element 0 is the instruction, which would fit too often."""
    elements = enumerate(mind.screen.elements)
    return [i for i, e in elements if i > after and role in (None, e.role) and re.fullmatch(pattern, e.name)]


def _first(mind: Mind, pattern: str = ".*", role: str | None = None, after: int = 0) -> int:
    return next(iter(_where(mind, pattern, role, after)), 0) or mind.give_up("I cannot find what I need here.")


def _click(mind: Mind, index: int) -> None:
    mind.act("click", f"I click {mind.screen.elements[index].name or 'the field'}.", index)


def _type(mind: Mind, index: int, text: str) -> None:
    if mind.screen.elements[index].value != text:
        mind.act("type", "I fill in the field.", index, text)


def _type_password(mind: Mind, name: str, password: str) -> None:
    """Type the password unless the field holds it. The field shows dots, so only the lengths can be compared."""
    index = _first(mind, name, "textbox")
    if len(mind.screen.elements[index].value) != len(password):
        mind.act("type", f"I fill in {name}.", index, password)


def enter_text(mind: Mind, text: str) -> None:
    _type(mind, _first(mind, role="textbox"), text)
    mind.click("Submit")


def enter_password(mind: Mind, password: str) -> None:
    _type_password(mind, "Password", password)
    _type_password(mind, "Verify password", password)
    mind.click("Submit")


def login_user(mind: Mind, user: str, password: str) -> None:
    mind.fill("Username", user)
    _type_password(mind, "Password", password)
    mind.click("Login")


def _listed(names: str) -> list[str]:
    return [] if names == "nothing" else names.split(", ")


def click_checkboxes(mind: Mind, names: str) -> None:
    wanted = _listed(names)
    for name in wanted:
        mind.tick(name, role="checkbox")
    for index in _where(mind, role="checkbox"):
        if (name := mind.screen.elements[index].name) not in wanted:
            mind.tick(name, checked=False, role="checkbox")
    mind.click("Submit", "button")


def social_media_all(mind: Mind, button: str, user: str) -> None:
    for post in _where(mind, rf".* {re.escape(user)}", "text"):
        icon = _first(mind, button.lower(), "clickable", after=post)
        if "selected" not in mind.screen.elements[icon].states:
            _click(mind, icon)
    mind.click("Submit", "button")


def _posts(problem: Problem) -> int:
    users: list[str] = problem.evaluate("[...document.querySelectorAll('.username')].map(node => node.textContent)")
    return users.count(problem.words["user"])


def order_food(mind: Mind, dishes: str | None, count: str | None, kind: str | None) -> None:
    if dishes:
        wanted = [(_first(mind, re.escape(dish), "text"), 1) for dish in _listed(dishes)]
    else:
        wanted = [(_first(mind, kind or "", "image"), int(count or 0))]
    for dish, quantity in wanted:
        plus = _first(mind, r"\+", "clickable", after=dish)
        shown = re.fullmatch(r"- (\d+) \+", mind.screen.elements[plus - 2].name)
        if (int(shown[1]) if shown else 0) < quantity:
            _click(mind, plus)
    _click(mind, _first(mind, role="button"))


def _pick_date(mind: Mind, field: int, date: str) -> None:
    """The calendar opens on December 2016, the last month that it allows."""
    if mind.screen.elements[field].value == date:
        return
    wanted = datetime.strptime(date, "%m/%d/%Y")
    months = _where(mind, r"[A-Z][a-z]+ \d{4}", "text")
    if not months:
        _click(mind, field)
    shown = datetime.strptime(mind.screen.elements[months[0]].name, "%B %Y")
    if shown.month != wanted.month:
        mind.click("Prev" if shown.month > wanted.month else "Next")
    mind.click(str(wanted.day), "link")


def _date_steps(problem: Problem) -> int:
    return 2 + 12 - int(problem.words["date"][:2])


def choose_date(mind: Mind, date: str) -> None:
    _pick_date(mind, _first(mind, role="textbox"), date)
    mind.click("Submit")


def book_flight(mind: Mind, best: str, origin: str, destination: str, date: str) -> None:
    if flights := _where(mind, r"Book flight for \$\d+", "button"):
        # A flight's duration stands just before its button.
        figures = {
            i: [int(number) for number in re.findall(r"\d+", mind.screen.elements[i - (best == "shortest")].name)]
            for i in flights
        }
        _click(mind, min(flights, key=figures.__getitem__))
    for name, place in (("From:", origin), ("To:", destination)):
        field, airport = _first(mind, name, "textbox"), rf"(?=.*{re.escape(place)}).*\(\w+\).*"
        if not re.fullmatch(airport, mind.screen.elements[field].value):
            _type(mind, field, place)
            _click(mind, _first(mind, airport, "clickable"))
    _pick_date(mind, _first(mind, "", "textbox"), date)
    mind.click("Search")


def forward_email(mind: Mind, sender: str, recipient: str) -> None:
    if mind.find("send-forward") is not None:
        mind.fill("to:", recipient)
        mind.click("send-forward")
    if mind.find("Forward", "clickable") is not None:
        mind.click("Forward", "clickable")
    _click(mind, _first(mind, re.escape(sender)))


def search_movies(mind: Mind, genre: str, director: str, year: str) -> None:
    for label, text in (("Genre", genre), ("Director", director), ("Year", year)):
        _type(mind, _first(mind, role="textbox", after=_first(mind, label, "text")), text)
    mind.click("Submit")


def guess_number(mind: Mind) -> None:
    """Counts up from 0. The page shows only the last hint, so which guesses failed is worth noting."""
    for index in _where(mind, r"The number is (higher|lower) than \d+\."):
        mind.learn("failed_attempts", f"guess {mind.screen.elements[index].name.split()[-1].rstrip('.')}")
    tried = [number for number in range(10) if mind.knows("failed_attempts", f"guess {number}")]
    _type(mind, _first(mind, role="textbox"), str((max(tried, default=-1) + 1) % 10))
    mind.click("Submit")


def _guesses(problem: Problem) -> int:
    """The guesses needed when counting up from 0. The page takes its secret from the seed's first random draw."""
    draw: float = problem.evaluate(f"new Math.seedrandom({problem.seed})()")
    return math.floor(10 * draw) + 1


_DATE = r"(?P<date>\d\d/\d\d/\d{4})"
_CHECKBOXES = Solution(
    r"Select (?P<names>\w+(?:, \w+)*) and click Submit\.",
    click_checkboxes,
    lambda problem: len(_listed(problem.words["names"])) + 1,
)

MULTI_STEP = {
    "book-flight": Solution(
        rf"Book the (?P<best>\w+) one-way flight from: (?P<origin>.+) to: (?P<destination>.+) on {_DATE}\.",
        book_flight,
        lambda problem: 4 + _date_steps(problem) + 2,
    ),
    "choose-date": Solution(
        rf"Select {_DATE} as the date and hit submit\.", choose_date, lambda problem: _date_steps(problem) + 1
    ),
    "click-checkboxes-large": _CHECKBOXES,
    "email-inbox-forward": Solution(
        r"Find the email by (?P<sender>.+) and forward that email to (?P<recipient>.+)\.", forward_email, lambda _: 4
    ),
    "guess-number": Solution(r"Guess the number between 0-9 .*", guess_number, lambda problem: 2 * _guesses(problem)),
    "multi-orderings": Solution(
        r"Search for (?P<genre>.+) movies directed by (?P<director>.+) from year (?P<year>\d+)\.",
        search_movies,
        lambda _: 4,
    ),
    "order-food": Solution(
        r"Order (?:one of each item: (?P<dishes>.+)|(?P<count>\d+) items that are (?P<kind>[\w-]+))",
        order_food,
        lambda problem: int(problem.words["count"] or len(_listed(problem.words["dishes"]))) + 1,
    ),
    "social-media-all": Solution(
        r'Click the "(?P<button>\w+)" button on all posts by (?P<user>\S+) and then click Submit\.',
        social_media_all,
        lambda problem: _posts(problem) + 1,
    ),
}
SOLUTIONS = MULTI_STEP | {
    "click-checkboxes": _CHECKBOXES,
    "enter-password": Solution(
        r'Enter the password "(?P<password>.+)" into both text fields and press submit\.', enter_password, lambda _: 3
    ),
    "enter-text": Solution(r'Enter "(?P<text>.+)" into the text field and press Submit\.', enter_text, lambda _: 2),
    "login-user": Solution(
        r'Enter the username "(?P<user>.+)" and the password "(?P<password>.+)" into the text fields and press login\.',
        login_user,
        lambda _: 3,
    ),
}
