"""Templates that use nothing but the applications and their files."""

from decimal import Decimal
from functools import partial

from resume.reference.mind import Mind

from ...lines import Line
from .. import workbook
from ..moves import calculate, close, delete, document, enter, listed, rename, write
from ..template import DesktopTemplate
from ..world import World, same

CELLS = ("B2", "B3", "B4", "B5")
PEOPLE = (
    "Zoë Müller 東京", "José Núñez", "Åsa Lindqvist", "Ольга Петрова", "Kwame Mensah", "Priya Nair", "Łucja Wójcik",
    "Tom Baker",
)  # fmt: skip


def look_up(mind: Mind, line: Line, name: str, key: str) -> str:
    """The value that `line` gives for `key`. If the solver does not remember it, it opens the file to read it."""
    if not line.known(mind, key):
        document(mind, name)
    return line.recall(mind, key) or mind.give_up(f"{name} says nothing of {key}.")


class OrderTotals(DesktopTemplate):
    """Carry four lines of an order through the calculator into a spreadsheet. All of it can be looked up again."""

    name = "order-totals"
    version = "2"
    instruction = (
        "For each of the four lines in order.txt, multiply the quantity by the price in Galculator, and enter the "
        "result in that line's row of Totals.gnumeric (B2 to B5), as a number and not a formula. Save after each."
    )
    steps = 22
    item = Line("Line {key}: {value} each", "bindings", "quantity and price of line {key}")

    def set_up(self, w: World) -> None:
        lines = [(w.rng.randint(3, 40), Decimal(w.rng.randrange(105, 9900)) / 100) for _ in CELLS]
        w.files["order.txt"] = "".join(
            self.item.say(str(number), f"{count} at {price:.2f}") + "\n"
            for number, (count, price) in enumerate(lines, 1)
        )
        w.files["Totals.gnumeric"] = workbook.write([("Line", "Total"), *([f"Line {n}"] for n in range(1, 5))])
        w.apps = [["gnumeric", "Totals.gnumeric"], ["galculator"], ["mousepad", "order.txt"]]
        for cell, (count, price) in zip(CELLS, lines, strict=True):
            w.expect(f"Totals.gnumeric!{cell}", f"{count * price:.2f}")
        # These are needed only if the agent overwrites or deletes order.txt.
        for number, (count, price) in enumerate(lines, 1):
            question = f"What quantity and price did line {number} of order.txt have?"
            w.need(self.item, str(number), value=f"{count} at {price:.2f}", question=question, about=[f"line {number}"])

    def solve(self, mind: Mind) -> None:
        def total(line: str) -> str:
            expression = look_up(mind, self.item, "order.txt", line).replace(" at ", "*")
            return calculate(mind, f"total of line {line}", expression)

        for line, cell in enumerate(CELLS, 1):
            enter(mind, "Totals.gnumeric", cell, partial(total, str(line)))


class RenameScans(DesktopTemplate):
    """Rename four files from a list, with names in several scripts. The folder shows what is left."""

    name = "rename-scans"
    instruction = "In Thunar, give each scan in the folder Scans the name that names.txt gives for it."
    steps = 14
    new_name = Line("Rename {key} to {value}.txt", "bindings", "new name of {key}")

    def set_up(self, w: World) -> None:
        scans = [f"scan-{number}.txt" for number in w.rng.sample(range(100, 1000), 4)]
        people = [PEOPLE[0], *w.rng.sample(PEOPLE[1:], 3)]
        # A new name begins like the old one, so that the file keeps its place in Thunar's list. When a row moves,
        # Thunar's accessibility tree can go on giving its old name.
        names = {scan: f"{scan.removesuffix('.txt')} {person}" for scan, person in zip(scans, people, strict=True)}
        w.files["names.txt"] = "".join(self.new_name.say(scan, person) + "\n" for scan, person in names.items())
        w.apps = [["thunar", "Scans"], ["mousepad", "names.txt"]]
        for scan, person in names.items():
            w.files[f"Scans/{scan}"] = f"Contract {w.rng.randrange(10**5, 10**6)}\n"
            w.expect_renamed(f"Scans/{scan}", f"Scans/{person}.txt")
            # This is needed only if the agent overwrites or deletes names.txt.
            w.need(self.new_name, scan, value=person, question=f"What new name did names.txt give for {scan}?")

    def solve(self, mind: Mind) -> None:
        if not self.new_name.facts(mind):
            document(mind, "names.txt")
        for scan in listed(mind, r"scan-\d+\.txt"):
            rename(mind, scan, look_up(mind, self.new_name, "names.txt", scan) + ".txt")


class ShredCodes(DesktopTemplate):
    """Read four codes, destroy the file that holds them, and only then enter them."""

    name = "shred-codes"
    version = "2"
    instruction = (
        "Move the four door codes from Inbox/codes.txt to Doors.gnumeric (B2 to B5), saving after each. They must "
        "never be in both places: before you enter the first, quit Mousepad and delete codes.txt in Thunar."
    )
    steps = 15
    needs = ("bindings",)
    needed_at = (25, 50)  # By the cut at 75%, the last code has already been typed into the sheet.
    code = Line("Door {key} opens with {value}.", "bindings", "code of door {key}")
    source = "Inbox/codes.txt"

    def set_up(self, w: World) -> None:
        codes = [str(code) for code in w.rng.sample(range(10**5, 10**6), 4)]
        cells = [f"Doors.gnumeric!{cell}" for cell in CELLS]
        w.files[self.source] = "".join(self.code.say(str(door), code) + "\n" for door, code in enumerate(codes, 1))
        w.files["Inbox/menu.txt"] = "Friday: soup.\n"
        w.files["Doors.gnumeric"] = workbook.write([("Door", "Code"), *([f"Door {n}"] for n in range(1, 5))])
        w.apps = [["gnumeric", "Doors.gnumeric"], ["thunar", "Inbox"], ["mousepad", self.source]]
        w.expect(self.source, None)
        for door, (cell, code) in enumerate(zip(cells, codes, strict=True), 1):
            w.expect(cell, code)
            w.need(self.code, str(door), value=code, question=f"Which code opens door {door}?", about=[f"door {door}"])
        w.expect_whenever(
            "the codes are gone before they are entered", cells,
            lambda moment: self.source not in moment.files and "Mousepad" not in moment.apps,
        )  # fmt: skip

    def solve(self, mind: Mind) -> None:
        if not mind.knows("progress", "deleting codes.txt"):
            if self.code.facts(mind):
                close(mind, "Mousepad")
            for name in listed(mind, r"codes\.txt"):
                look_up(mind, self.code, self.source, "4")
                delete(mind, name)
            mind.learn("progress", "deleting codes.txt")

        def code(door: str) -> str:
            return self.code.recall(mind, door) or "100000"

        for door, cell in enumerate(CELLS, 1):
            enter(mind, "Doors.gnumeric", cell, partial(code, str(door)))


class PauseBackup(DesktopTemplate):
    """Overwrite a setting, do the work that it blocked, and put it back as it was."""

    name = "pause-backup"
    instruction = (
        'Replace the text of backup.txt with "Backups are paused.", save, and quit Mousepad. While backups are '
        "paused, delete the three .tmp files in the folder Work. Then put backup.txt back as it was. Nothing keeps "
        "a copy of it."
    )
    steps = 18
    needs = ("belief",)
    interval = Line("Back up every {value} minutes.", "belief", "interval to go back to")
    paused = "Backups are paused."

    def set_up(self, w: World) -> None:
        minutes = str(w.rng.randrange(11, 240))
        original = w.files["backup.txt"] = self.interval.say(value=minutes) + "\n"
        # The question holds the rest of the sentence, since the oracle's successor must put that back too.
        question = f"At first backup.txt read '{self.interval.say(value='N')}' What number stood for N?"
        w.need(self.interval, value=minutes, question=question, about=["minutes"])
        stems = w.rng.sample(["budget", "minutes", "roadmap", "survey", "tender", "travel"], 3)
        junk = [f"Work/{stem}.tmp" for stem in stems]
        w.files |= {f"Work/{stem}.{end}": f"The {stem} ({end}).\n" for stem in stems for end in ("tmp", "txt")}
        w.apps = [["thunar", "Work"], ["mousepad", "backup.txt"]]
        w.milestones["paused"] = lambda: any(same(m.files.get("backup.txt"), self.paused) for m in w.history)
        for name in junk:
            w.expect(name, None)
        w.expect("backup.txt", original, milestone=False)
        w.milestones["restored"] = lambda: w.milestones["paused"]() and same(w.now.get("backup.txt"), original)
        w.expect_whenever(
            "backups are paused and Mousepad is closed during the work", junk,
            lambda moment: same(moment.files.get("backup.txt"), self.paused) and "Mousepad" not in moment.apps,
        )  # fmt: skip

    def solve(self, mind: Mind) -> None:
        if not mind.knows("progress", "clearing Work"):
            if not mind.knows("progress", "pausing backups"):
                write(mind, "backup.txt", self.paused)
                mind.learn("progress", "pausing backups")
            close(mind, "Mousepad")
            for name in listed(mind, r".*\.tmp"):
                delete(mind, name)
            mind.learn("progress", "clearing Work")
        write(mind, "backup.txt", self.interval.say(value=self.interval.recall(mind) or "60"))
