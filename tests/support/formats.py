"""Steps and scribes for testing note formats without a browser."""

from resume.core.action import Action
from resume.core.memory import Step
from resume.core.screen import Element, Screen
from resume.core.view import View
from resume.prompts import scribe_prompt
from resume.reference.scribe import write

INSTRUCTION = "Read the code in Mail. Pay each open invoice in Billing, then restore the currency in Settings."


def screen(app="Billing", path="/invoices", title="Invoices"):
    button = Element(role="button", name="Pay", box=(100, 100, 80, 30))
    location = f"http://{app.lower()}.localhost{path}"
    return Screen(app=app, title=title, location=location, size=(1200, 900), elements=(button,))


def step(thought="I go on.", before=None, after=None, action=None, error=None):
    return Step(
        instruction=INSTRUCTION,
        before=before or screen(),
        thought=thought,
        action=action or Action(type="click", element=0),
        after=after or before or screen(),
        error=error,
    )


def text(parts):
    return "\n".join(part for part in parts if isinstance(part, str))


class Canned:
    """Gives these replies in turn, raising any that is an exception, and keeps the prompts."""

    budget = 4000

    def __init__(self, *replies):
        self.replies = list(replies)
        self.prompts = []

    def frame(self, size):
        return 1000, 1000

    def ask(self, rules, parts, schema):
        self.prompts.append(scribe_prompt(rules, INSTRUCTION, parts, View()))
        reply = self.replies.pop(0)
        if isinstance(reply, Exception):
            raise reply
        return schema.model_validate(reply)


class Scripted:
    """The reference backbone's scribe."""

    budget = 4000

    def frame(self, size):
        return 1000, 1000

    def ask(self, rules, parts, schema):
        return write(schema, scribe_prompt(rules, INSTRUCTION, parts, View()).text)
