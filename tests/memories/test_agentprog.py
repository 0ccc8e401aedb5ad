import pytest
from hypothesis import given, settings, strategies as st
from resume.memories.agentprog import FOLLOW_UPS, AgentProg, ProgramState
from resume.memories.agentprog.counter import MAX_CALLS, Counter, advance, begin, mend
from resume.memories.agentprog.program import MAX_LINES, parse, unparse
from support.formats import INSTRUCTION, Canned, Scripted, step, text

from resume.core.memory import Turn
from resume.errors import Unusable

SOURCE = """\
def pay({invoice}):
    if {invoice} is disputed:
        return
    elif {invoice} is large:
        Ask for approval
    else:
        Note it
    Pay {invoice}
Read {customers}
for each {customer} in {customers}:
    for each {invoice} of {customer}:
        call pay({invoice})
    Mail {customer}
Return to the inbox"""


def walk(decisions, source=SOURCE):
    program = parse(source)
    counters = [begin(program)]
    for decision in decisions.split():
        counters.append(advance(program, counters[-1], decision))
    return counters


def reply(*moves, variables=(), belief=()):
    return {
        "moves": [dict(zip(("line", "decision", "item"), move, strict=False)) for move in moves],
        "variables": [{"name": name, "value": value} for name, value in variables],
        "belief": list(belief),
    }


def started(source=SOURCE):
    return AgentProg().start(INSTRUCTION, Canned({"program": source}))


@pytest.mark.parametrize(
    ("decisions", "lines"),
    [
        ("hold break", [9, 9, 9]),
        ("continue break continue", [9, 10, 14, 15]),
        ("continue continue continue continue continue", [9, 10, 11, 2, 3, 11]),
        ("continue continue continue break continue continue continue", [9, 10, 11, 2, 4, 5, 8, 11]),
        ("continue continue continue break break continue return", [9, 10, 11, 2, 4, 7, 8, 11]),
        ("continue continue break continue", [9, 10, 11, 13, 10]),
        ("continue continue break break", [9, 10, 11, 13, 14]),
        ("continue continue continue break break break", [9, 10, 11, 2, 4, 7, 7]),
        ("return continue", [9, 15, 15]),
    ],
)
def test_the_counter_follows_the_control_flow(decisions, lines):
    assert [counter.line for counter in walk(decisions)] == lines


def test_break_and_continue_lines_do_what_they_say():
    source = "while more:\n if a:\n  break\n if b:\n  continue\n work\nend"
    assert walk("continue continue continue", source)[-1] == Counter(line=7)
    again = walk("continue break continue continue", source)[-1]
    assert (again.line, again.stack[0].iteration) == (1, 2)


def test_a_position_inside_nested_loops_and_a_call_survives_a_wipe():
    moves = [(9, "continue"), (10, "continue"), (11, "break"), (13, "continue", "Ada"), (10, "continue")]
    moves += [(11, "continue"), (2, "return", "INV-1"), (11, "continue"), (2, "break"), (4, "break"), (7, "continue")]
    note = AgentProg().update(started(), step(), Canned(reply(*moves)))
    note = ProgramState.model_validate_json(note.model_dump_json())
    shown = text(AgentProg().render(note))
    assert "=> 8   Pay {invoice}" in shown
    assert shown.endswith(
        "- Inside the call on line 12.\n"
        "- In iteration 2 of the loop on line 11. Earlier iterations, not to be repeated:\n  - INV-1\n"
        "- In iteration 2 of the loop on line 10. Earlier iterations, not to be repeated:\n  - Ada"
    )
    counter = AgentProg().update(note, step(), Canned(reply((8, "continue", "INV-2"), (11, "hold")))).counter
    assert (counter.line, counter.stack[-1].iteration, counter.stack[-1].behind) == (11, 3, ("INV-1", "INV-2"))


def test_a_deleted_stack_is_rebuilt_from_the_line_without_its_positions():
    counter = mend(parse(SOURCE), Counter(line=8))
    assert [(scope.line, scope.iteration) for scope in counter.stack] == [(10, 1), (11, 1), (12, 1)]


def test_an_undecided_condition_gets_a_bounded_number_of_extra_calls():
    scribe = Canned(reply((9, "continue")), reply((10, "break")))
    assert AgentProg().update(started(), step(), scribe).counter.line == 14
    assert "stopped on line 10" in scribe.prompts[1].text
    scribe = Canned(*[reply((1, "continue"), (2, "continue"))] * 20)
    AgentProg().update(started("while true:\n spin"), step(), scribe)
    assert len(scribe.prompts) == 1 + FOLLOW_UPS


def test_an_unusable_extra_call_keeps_the_first_reply():
    note = AgentProg().update(started(), step(), Canned(reply((9, "continue"), belief=["Signed in."]), Unusable()))
    assert (note.counter.line, note.belief) == (10, ["Signed in."])


def test_moves_for_other_lines_or_after_a_hold_are_ignored():
    moves = (10**30, "return"), (-1, "continue"), (13, "continue"), (9, "hold"), (9, "continue")
    assert AgentProg().update(started(), step(), Canned(reply(*moves))).counter == started().counter


def test_variables_persist_and_belief_is_rewritten():
    first = reply(variables=[("{code}", "71"), ("a", "1"), ("b", "2")], belief=["Unsaved."])
    second = reply(variables=[("a", "3"), ("b", "")], belief=["Saved."])
    note = AgentProg().update(AgentProg().update(started(), step(), Canned(first)), step(), Canned(second))
    assert text(AgentProg().render(note)).endswith("Variables:\n{code} = 71\n{a} = 3\nBelief state:\n- Saved.")


def test_a_lost_program_is_written_again_from_the_instruction_alone():
    scribe = Canned({"program": "Pay"}, reply(belief=["Signed in."]))
    note = AgentProg().update(ProgramState(belief=["Signed in."]), step(), scribe)
    assert (note.program, note.counter.line) == ("Pay", 1)
    assert scribe.prompts[0].text == f"<task>\n{INSTRUCTION}\n</task>"
    note = AgentProg().update(ProgramState(), step(), Canned(Unusable(), reply(variables=[("code", "71")])))
    assert AgentProg().render(note) == ["Variables:\n{code} = 71"]


def history(decisions, error=None):
    source = "Read\nfor each {x} in {xs}:\n Open {x}\n Pay {x}\nReport"
    notes = [ProgramState(program=source, counter=counter) for counter in walk(decisions, source)]
    turns = [Turn(note, step(f"<{number}>", error=error)) for number, note in enumerate(notes[:-1])]
    parts = AgentProg().history(notes[-1], turns)
    assert all(isinstance(part, str) for part in parts)
    return [[n for n in range(len(turns)) if f"<{n}>" in side] for side in text(parts).partition("For reference")[::2]]


def test_history_is_the_path_and_the_last_execution_of_the_line():
    once, slowly = "continue continue continue ", "continue continue hold continue "
    assert history("continue continue continue") == [[0, 1, 2], []]
    assert history("continue " + once + slowly + "continue continue") == [[0, 8, 9], [6, 7]]
    assert history("continue " + once + once + "break") == [[0], []]


def test_the_last_error_is_shown_even_if_its_step_is_pruned():
    assert history("continue continue break", error="Timed out.") == [[0, 2], []]


def test_the_scripted_program_really_prunes():
    memory, turns = AgentProg(), []
    note = memory.start(INSTRUCTION, Scripted())
    for thought in ("I look.", "Tried `card 4` and it failed.", "Finished `a`.", "I go on.", "Finished `b`."):
        turns.append(Turn(note, step(thought)))
        note = memory.update(note, turns[-1].step, Scripted())
    assert "card 4" in text(memory.history(turns[3].note, turns[:3]))
    assert "card 4" not in text(memory.history(note, turns))
    assert note.belief == ["Tried `card 4` and it failed."]


def test_programs_as_models_write_them():
    fenced = "```python\n# plan\n1. For each {x} in {xs}:\n2. \tPay {x}\n\n3. Stop\n```"
    assert unparse(parse(fenced)) == "For each {x} in {xs}:\n  Pay {x}\nStop"
    assert begin(parse("def helper():\n help\ndef main():\n {x} = helper()")).line == 2
    assert len(parse("step\n" * 10_000)) == MAX_LINES
    assert len(begin(parse("def f():\n f()\nf()")).stack) == MAX_CALLS


WORDS = "def f():|def g():|call f|g()|for x:|while the list of things is not empty:|if a:|elif b:|else:|return|break"
statements = st.sampled_from([*WORDS.split("|"), "continue", "work", "1. 2. if a:", "# c", "__import__('os')"])
sources = st.lists(st.tuples(st.integers(0, 3), statements | st.text(max_size=4)), max_size=14).map(
    lambda lines: "\n".join(" " * depth + words for depth, words in lines)
)


@settings(derandomize=True, deadline=None, max_examples=250, database=None)
@given(sources, st.lists(st.sampled_from(["continue"] * 4 + ["break", "return", "shrink", "forget"]), max_size=25))
def test_any_program_and_any_decisions_keep_the_counter_sound(source, decisions):
    memory, note = AgentProg(), started(source)
    for decision in decisions:
        if decision == "shrink":
            note = memory.shrink(note)
        elif decision == "forget":
            note = note.model_copy(update={"counter": mend(parse(note.program), Counter(line=note.counter.line))})
        else:
            note = note.model_copy(update={"counter": advance(parse(note.program), note.counter, decision, "item")})
        program, number = parse(note.program), note.counter.line
        assert text(memory.render(note)).count("\n=> ") == (number in program)
        # The stack is exactly the loops and calls that enclose the line.
        stack = [scope.line for scope in note.counter.stack]
        while number in program:
            if program[number].kind == "loop":
                assert stack.pop() == number
            if program[number].kind == "def":
                assert program[stack[-1]].callee == number
                number = stack.pop()
            number = program[number].parent
        assert not stack
