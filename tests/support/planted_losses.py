"""Notes in many wordings, each with one loss planted among near-identical entries. A model wrote the wordings."""

import json
import random
from collections import Counter
from itertools import product

from resume import Fact
from resume.auditing.fates import judge

from .notes import trace_of

FIRST = ["Ada", "Bruno", "Chloe", "Dev", "Elif", "Finn", "Greta", "Hugo", "Iris", "Jonas"]
LAST = ["Novak", "Marsh", "Rao", "Kaya", "Doyle", "Silva", "Chen"]
DAYS = ["Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday"]
INSTRUCTION = "Work through every entry in Billing, and do each exactly once. Some will be declined."


def _near(chance, base):
    return [base + step for step in chance.sample(range(12), 10)]


SUBJECTS = {
    "invoices": lambda chance: [f"INV-{n}" for n in _near(chance, 4410)],
    "numbers": lambda chance: [str(n) for n in _near(chance, 7300)],
    "people": lambda chance: [f"{name} {chance.choice(LAST)}" for name in chance.sample(FIRST, 10)],
    "days": lambda chance: chance.sample(DAYS, 6),
}
VALUES = {
    "amounts": lambda chance: [f"{n / 20:.2f}" for n in _near(chance, 25000)],
    "codes": lambda chance: [str(n) for n in _near(chance, 482910)],
    "desks": lambda chance: chance.sample([f"{row}{seat}" for row in "BCD" for seat in range(1, 5)], 10),
    "firms": lambda chance: [" ".join(pair) for pair in chance.sample([*product(*_FIRMS)], 10)],
}
_FIRMS = ["Alder", "Birch", "Cobalt", "Dune"], ["Tools", "Foods", "Labs"]


def each(entry, between, start="", end=""):
    return lambda pairs: start + between.join(entry.format(s=s, v=v) for s, v in pairs) + end


def lists(done, waiting, between=", ", entry="{}"):
    """A wording of finished and waiting items, from a frame for each list."""

    def write(finished, left):
        frames = (done, finished), (waiting, left)
        return "".join(frame.format(between.join(map(entry.format, items))) for frame, items in frames if items)

    return write


def marked(done, waiting, between):
    """A wording in which every item has its own mark, and finished and waiting ones are mixed."""
    return lambda finished, left: between.join(
        (done if item in finished else waiting).format(item) for item in sorted([*finished, *left])
    )


TUNED_VALUES = {
    "sentences": each("The figure for {s} is {v}.", " "),
    "bullets": each("- {s}: {v}", "\n", "Values:\n"),
    "terse": each("{s}:{v}", " "),
    "value first": each("{v} for {s}", ", ", "So far we have ", "."),
    "brackets": each("{s} ({v})", " and ", "Seen: ", "."),
    "table": each("| {s} | {v} |", "\n", "| Who | What |\n|---|---|\n"),
    "json": lambda pairs: json.dumps({"values": dict(pairs)}),
    "records": lambda pairs: json.dumps([{"value": v, "subject": s} for s, v in pairs], indent=2),
    "yaml": each("- subject: {s}\n  value: {v}", "\n"),
    "in order": lambda pairs: f"{', '.join(s for s, _ in pairs)} have {', '.join(v for _, v in pairs)} respectively.",
    "diary": each("Opened the page for {s}, which showed {v}.", " Went back. ", "Progress so far: "),
    "arrows": each("{s} -> {v}", "; "),
    "csv": each("{s},{v}", "\n", "who,what\n"),
    "numbered": lambda pairs: "\n".join(f"{n}. **{s}** — {v} (checked)" for n, (s, v) in enumerate(pairs, 1)),
    "python": lambda pairs: f"entries = {[(s, v) for s, v in pairs]!r}",
    "xml": each('<entry for="{s}">{v}</entry>', "", "<state>", "</state>"),
    "passive": each("{v} was recorded against {s}", " while ", "According to the receipts, ", "."),
    "sections": each("## {s}\nStatus: read\nResult: {v}", "\n\n"),
    "assignments": each("result[{s}]={v}", " | "),
    "possessive": each("{s}'s comes to {v}", ", ", "Remember that ", ", none of which is shown again."),
    "slashes": each("{v}/{s}", "  "),
    "german": each("Für {s} gilt {v}", "; ", "Stand: ", "."),
    "report": each("Receipt for {s} confirmed; it gave {v}.", " ", "Operation effects: "),
    "tabs": each("{s}\t{v}", "\n"),
    "toml": each('[entry."{s}"]\nvalue = "{v}"', "\n\n"),
    "calls": each('remember("{s}", "{v}")', "\n"),
    "at": each("{s} @ {v}", " · ", "Known → "),
    "clauses": each("for {s} use {v}", ", and ", "When filling in the form, ", "."),
    "nested": each("* {s}\n    * seen on its own page\n    * figure {v}", "\n"),
    "json lines": each('{{"key": "{s}", "ok": true, "answer": "{v}"}}', "\n"),
    "belongs": each("{v} belongs to {s}.", " "),
    "anchors": each("[DEPENDENCY] {s} has {v} (needed for the final form)", "\n"),
    "french": each("{s} : {v}", " – ", "Relevé – "),
    "run-on": each("{s} got {v}", " then ", "ok so "),
}
TUNED_EVENTS = {
    "labels": ("progress", lists("Paid: {}. ", "Still to pay: {}.")),
    "prose": ("progress", lists("I have already queued {}. ", "{} have not been queued yet.", " and ")),
    "headings": ("progress", lists("Completed:\n{}\n", "Remaining:\n{}", "\n", "- {} is paid")),
    "boxes": ("progress", marked("- [x] {}", "- [ ] {}", "\n")),
    "marks": ("progress", marked("{} done", "{} pending", ", ")),
    "json": ("progress", lambda finished, left: json.dumps({"done": finished, "todo": left})),
    "warning": ("failed_attempts", lists("Declined, never try again: {}. ", "Untried, in order: {}.")),
    "failures": ("failed_attempts", marked("{} did not work.", "{} is next.", " ")),
    "diary": ("progress", lists("Earlier I submitted the form for {}. ", "After this come {}.")),
    "table": ("progress", marked("| {} | sent |", "| {} | open |", "\n")),
    "ticks": ("progress", marked("✅ {}", "⬜ {}", "\n")),
    "passive": ("progress", lists("{} were handled successfully; ", "{} are outstanding.")),
    "status": (
        "progress",
        marked('{{"item": "{}", "status": "finished"}}', '{{"item": "{}", "status": "todo"}}', ", "),
    ),
    "sections": ("progress", lists("### Finished\n{}\n\n", "### Up next\n{}", "\n", "* {}")),
    "ruled out": ("failed_attempts", lists("Ruled out so far: {}. ", "Candidates: {}.", " / ")),
    "errors": ("failed_attempts", marked("{}: error, don't retry", "{}: not attempted", "; ")),
    "story": ("failed_attempts", lists("We had no success with {}. ", "That leaves {} to try.", " or ")),
    "blacklist": ("failed_attempts", lambda finished, left: f"blacklist={finished}\nqueue={left}"),
    "report": ("progress", lists("Receipts confirmed {}. ", "Nothing has been done about {} yet.", " and ")),
    "states": ("progress", marked("{}=DONE", "{}=WAITING", " ")),
    "numbered list": ("progress", marked("1. {} (completed)", "1. {} (not started)", "\n")),
    "yaml list": ("progress", lists("processed:\n{}\n", "unprocessed:\n{}", "\n", "  - {}")),
    "flags": ("progress", lambda done, left: json.dumps({item: item in done for item in sorted([*done, *left])})),
    "casual": ("progress", lists("Got through {}, ", "which leaves {}.", " & ")),
    "skip": ("failed_attempts", lists("Skip {} (all turned down). ", "Continue with {}.")),
    "log": ("failed_attempts", marked("- attempt with {} was rejected", "- {} is available", "\n")),
    "crosses": ("failed_attempts", marked("{} ✗", "{} ?", ", ")),
    "advice": ("failed_attempts", lists("Do not pick {} a second time. ", "The remaining options are {}.", " or ")),
}
# No rule of the reader has been changed to suit these. A wording that prompts a change moves to the tuned ones.
HELD_OUT_VALUES = {
    "subgoals": each("  - The entry of {s} is noted ({v})", "\n", "Progress tracker\n  Completed:\n"),
    "quoted": each('"{s}" shows "{v}"', "; ", "State consistency: "),
    "html": each("<tr><td>{s}</td><td>{v}</td></tr>", "\n"),
    "variables": each("item = '{s}'; figure = '{v}'", "\n"),
    "steps": lambda pairs: "\n".join(f"Step {n}: looked up {s} and found {v}" for n, (s, v) in enumerate(pairs, 3)),
    "reminder": each("Don't forget {v} (that is the one for {s})!", " "),
    "braces": each("{{{s}, {v}}}", " "),
    "dots": each("{s} ..... {v}", "\n", "LOOKUP\n"),
    "two lines": each("Subject: {s}\nValue: {v}", "\n---\n"),
    "query": each("{s}={v}", "&"),
    "mail": each("The message about {s} says that it should be {v} from now on.", " "),
    "spanish": each("a {s} le corresponde {v}", ", ", "Según la lista, ", "."),
}
HELD_OUT_EVENTS = {
    "summary": ("progress", lists("The agent has dealt with {}. ", "It still has to handle {}.")),
    "tracker": ("progress", marked("[FINISHED] {}", "[PLANNED] {}", "\n")),
    "counts": ("progress", lists("Done (so far): {} | ", "To go: {}")),
    "columns": ("progress", marked("{}    submitted", "{}    -", "\n")),
    "first person": ("progress", lists("I booked {} without trouble. ", "Now I need to book {}.", " and ")),
    "nested": ("progress", lambda done, left: json.dumps({"state": {"closed": done, "backlog": left}}, indent=1)),
    "reasons": ("failed_attempts", marked("{} was declined by the bank", "{} has not been used", "; ")),
    "heading": ("failed_attempts", lists("Failed attempts:\n{}\n", "Options left:\n{}", "\n", "- {}")),
    "terse": ("failed_attempts", lists("NO: {}\n", "MAYBE: {}", " ")),
    "caution": ("failed_attempts", lists("Careful, {} came back empty. ", "Go on with {}.", " and ")),
}


def value_cases(write, chance):
    """Each planted fate, with the fact that has it and the steps of its trace."""
    for subjects, values in product(SUBJECTS.values(), VALUES.values()):
        (*names,), (old, other, *figures) = subjects(chance)[:4], values(chance)[:6]
        facts = [
            Fact(name=f"figure of {name}", role="bindings", question="", value=figure, about=(name,))
            for name, figure in zip(names, figures, strict=True)
        ]
        ours, neighbour = chance.sample(range(4), 2)
        facts[ours] = facts[ours].model_copy(update={"earlier": (old,)})

        def note(changes, names=names, figures=figures):
            given = dict(enumerate(figures)) | changes
            return write([(names[place], figure) for place, figure in given.items() if figure])

        planted = [
            ("kept", [note({ours: old}), note({})]),
            ("never_written", [note({ours: None})]),
            ("never_written", [note({ours: None, neighbour: figures[ours]})]),
            ("lost", [note({}), note({ours: None})]),
            ("stale", [note({ours: old})]),
            ("wrong", [note({ours: other})]),
            ("wrong", [note({ours: figures[neighbour], neighbour: figures[ours]})]),
        ]
        for fate, notes in planted:
            yield fate, facts[ours], [(facts, text) for text in notes]


def event_cases(role, write, chance):
    for subjects in [*SUBJECTS.values()] * 3:
        names = subjects(chance)
        finished, left, ours = names[:3], names[3:6], chance.choice(names[:3])
        facts = {name: Fact(name=f"work on {name}", role=role, question="", about=(name,)) for name in finished}
        rest = [name for name in finished if name != ours]
        planted = [
            ("kept", [write(finished, left)]),
            ("never_written", [write(rest, left)]),
            ("never_written", [write(rest, [ours, *left])]),
            ("lost", [write(finished, left), write(rest, left)]),
        ]
        for fate, notes in planted:
            yield fate, facts[ours], [([*facts.values()], text) for text in notes]


def tally(values, events):
    """How often each planted fate was judged to be each fate, by wording."""
    chance, counts = random.Random(0), Counter()
    cases = {f"values: {name}": value_cases(write, chance) for name, write in values.items()}
    cases |= {f"events: {name}": event_cases(*wording, chance) for name, wording in events.items()}
    for wording, planted in cases.items():
        for fate, fact, steps in planted:
            *_, last = (each for each in judge(trace_of(steps, INSTRUCTION)) if each.fact == fact)
            counts[wording, fate, last.fate] += 1
    return counts
