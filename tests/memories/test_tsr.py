from resume.memories.tsr import TaskState, Tsr
from support.formats import INSTRUCTION, Canned, Scripted, screen, step

STATE = {
    "task_meaning": "Pay two invoices.",
    "tracker": {"decomposition": ["A", "B", "C"], "completed": ["A"], "current_subgoal": "B", "remaining": ["C"]},
    "action_effective": False,
    "next_action_focus": "Use another card.",
}


def test_it_starts_from_the_instruction_alone():
    scribe = Canned({"task_meaning": "Pay."})
    assert Tsr().start(INSTRUCTION, scribe).task_meaning == "Pay."
    assert scribe.prompts[0].text == f"<task>\n{INSTRUCTION}\n</task>"


def test_one_call_sees_the_state_and_both_screens_and_replaces_the_state():
    scribe = Canned({"progress_so_far": "B is done."})
    taken = step("I pay.", screen(title="Before"), screen(title="After"))
    assert Tsr().update(TaskState(**STATE), taken, scribe) == TaskState(progress_so_far="B is done.")
    (prompt,) = scribe.prompts
    for piece in ("Use another card.", "was not effective", "I pay.", 'click button "Pay"', '"Before"', '"After"'):
        assert piece in prompt.text


def test_empty_parts_leave_no_heading():
    assert Tsr().render(TaskState(action_effective=True)) == ["Transition focus\n  The last action was effective."]


def test_the_reference_scribe_carries_failures_and_values_forward():
    memory = Tsr()
    note = memory.update(TaskState(), step("Tried `card 4` and it failed. The `code` is `7`."), Scripted())
    later = memory.update(note, step(), Scripted())
    assert later == TaskState(task_meaning="The `code` is `7`.", next_action_focus="Tried `card 4` and it failed.")


def test_completed_subgoals_outlast_what_the_task_repeats():
    note = TaskState(**STATE)
    for _ in range(3):
        note = Tsr().shrink(note)
    assert note.tracker.model_dump() == {
        "decomposition": [],
        "completed": ["A"],
        "current_subgoal": "B",
        "remaining": [],
    }
    assert not note.task_meaning
