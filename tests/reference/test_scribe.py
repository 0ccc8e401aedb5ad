"""The reference scribe writes every fact once into a reply schema that it has never met."""

from typing import Annotated, Literal

from pydantic import BaseModel
from resume.memories.androtmem import Changes
from support.formats import Scripted, step

from resume import Screen, Tag, TagEntries
from resume.core.deletion import ablate
from resume.reference.facts import Statement, read_facts
from resume.reference.scribe import write

FACTS = [
    Statement("progress", "send A"),
    Statement("bindings", "code", "123456"),
    Statement("failed_attempts", "card 3"),
    Statement("belief", "currency", "EUR"),
]
DONE, CODE, FAILED, CURRENCY = map(str, FACTS)
TEXT = f"Noise. {DONE} {CODE} {FAILED} {CURRENCY} More noise. {DONE}"


class Pair(BaseModel):
    name: str
    comment: str = ""
    value: str


def test_a_fact_goes_to_its_roles_field_and_else_to_untagged_text():
    class Note(BaseModel):
        reasoning: str
        done: Annotated[list[str], Tag("progress")] = []
        values: Annotated[list[Pair], Tag("bindings", "belief")] = []
        story: str = ""
        count: int = 7

    pairs = [Pair(name="code", value=CODE), Pair(name="currency", value=CURRENCY)]
    assert write(Note, TEXT) == Note(reasoning="", done=[DONE], values=pairs, story=FAILED)


def test_with_no_untagged_text_values_join_values_and_events_join_events():
    class Note(BaseModel):
        values: Annotated[str, Tag("bindings")] = ""
        done: Annotated[tuple[str, ...], Tag("progress")] = ()

    assert write(Note, TEXT) == Note(values=f"{CODE} {CURRENCY}", done=(DONE, FAILED))


def test_one_field_holds_every_role_if_it_must():
    class Note(BaseModel):
        done: Annotated[list[str], Tag("progress")] = []
        screen: Screen | None = None

    assert write(Note, TEXT) == Note(done=[DONE, CODE, FAILED, CURRENCY])


def test_a_role_prefers_a_field_of_its_own():
    class Note(BaseModel):
        shared: Annotated[str, Tag("bindings", "belief")] = ""
        state: Annotated[str, Tag("belief")] = ""
        rest: str = ""

    assert write(Note, TEXT) == Note(shared=CODE, state=CURRENCY, rest=f"{DONE} {FAILED}")


def test_tags_inside_records_and_on_entries_leave_nothing_after_an_ablation():
    class Event(BaseModel):
        label: str = ""
        done: Annotated[str, Tag("progress")] = ""
        avoid: Annotated[str, Tag("failed_attempts")] = ""

    class Typed(BaseModel):
        text: str
        kind: Literal["value", "state"]

    class Note(BaseModel):
        events: list[Event] = []
        typed: Annotated[list[Typed], TagEntries("kind", {"value": "bindings", "state": "belief"})] = []

    note = write(Note, TEXT)
    assert set(read_facts(note.model_dump_json())) == set(FACTS)
    for fact in FACTS:
        left = ablate(note, fact.role)[0].model_dump_json()
        assert [other for other in FACTS if other.subject not in left] == [fact]


def test_a_schema_that_contains_itself_or_has_no_text():
    class Tree(BaseModel):
        text: str = ""
        children: list["Tree"] = []

    class Score(BaseModel):
        score: int

    assert read_facts(write(Tree, TEXT).text) == FACTS
    assert write(Score, TEXT) == Score(score=0)


def test_the_step_corrects_the_note_wherever_the_format_prints_it_and_the_new_value_is_the_newest_entry():
    class Note(BaseModel):
        lines: list[str] = []

    old, new = f"{CODE} {DONE}", "The `code` is `7`."
    for parts in ([old, *step(new).parts()], [*step(new).parts(), old]):
        assert Scripted().ask("", parts, Note).lines == [DONE, new]


def test_a_plug_in_may_script_its_own_reply_or_extend_a_bundled_one():
    class Own(Changes):
        @classmethod
        def scripted(cls, text):
            return cls(completed=[len(text)])

    class Extended(Changes):
        mood: str

    assert write(Own, "four") == Own(completed=[4])
    assert [anchor.content for anchor in Scripted().ask("", step(CODE).parts(), Extended).added] == [CODE]
