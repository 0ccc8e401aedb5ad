import pytest
from support.formats import Canned, screen, step, text

from resume.core.screen import Screen
from resume.errors import UsageError
from resume.plugins.registry import make_memory


def after(memory, count):
    note = memory.note()
    for n in range(count):
        note = memory.update(note, step(f"Thought {n}.", screen(title=f"Page {n}"), error=f"Error {n}."), Canned())
    return note


@pytest.mark.parametrize(("spec", "kept"), [("last-n", [3, 4, 5]), ("last-n:n=1", [5])])
def test_it_keeps_the_last_steps_with_their_screens(spec, kept):
    memory = make_memory(spec)
    parts = memory.render(after(memory, 6))
    assert [part.title for part in parts if isinstance(part, Screen)] == [f"Page {n}" for n in kept]
    assert [n for n in range(6) if f"Thought {n}." in text(parts)] == kept
    assert 'click button "Pay"\n  Error: Error 5.' in text(parts)


def test_the_oldest_step_is_dropped_first():
    memory = make_memory("last-n")
    note = after(memory, 3)
    assert memory.shrink(note).steps == note.steps[1:]


def test_an_empty_window_is_refused():
    with pytest.raises(UsageError):
        make_memory("last-n:n=0")
