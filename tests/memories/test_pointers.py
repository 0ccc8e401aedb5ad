from support.formats import Canned, step, text

from resume.core.action import Action
from resume.core.budget import fit
from resume.core.screen import Element, Screen
from resume.plugins.registry import make_memory

MEMORY = make_memory("pointers")
LINK, BUTTON = Action(type="click", element=0), Action(type="click", element=1)


def page(name, *lines, location=None):
    controls = [Element(role="link", name="Menu"), Element(role="button", name="Go")]
    texts = [line if isinstance(line, Element) else Element(role="text", name=line) for line in lines]
    location = f"http://app.localhost/{name}" if location is None else location
    return Screen(app="App", title=name, location=location, elements=(*controls, *texts))


def walk(screen, *moves):
    note = MEMORY.note()
    for action, after, *error in moves:
        taken = step(before=screen, after=after, action=action, error="".join(error) or None)
        note, screen = MEMORY.update(note, taken, Canned()), after
    return note


def shown(note):
    return text(MEMORY.render(note))


def follow(name):
    return Action(type="follow", text=f"http://app.localhost/{name}")


def test_a_page_behind_a_link_is_a_pointer_and_the_answer_to_a_button_is_text():
    note = walk(page("home"), (LINK, page("list", "Invoice 7")), (BUTTON, page("receipt", "Code 123456", "42", "43")))
    assert shown(note).splitlines() == [
        "## App · home", "url: http://app.localhost/home",
        "## Step 1 · App · list", "url: http://app.localhost/list",
        "## Step 2 · App · receipt", '"Code 123456"', '"42"', '"43"',
    ]  # fmt: skip


def test_a_screen_without_an_address_is_text_and_a_file_is_a_pointer():
    note = walk(page("doc", "Secret", location="/home/me/a.txt"), (Action(type="home"), page("x", "7", location="")))
    assert "file: /home/me/a.txt" in shown(note)
    assert '"7"' in shown(note)
    assert "Secret" not in note.model_dump_json()


def test_a_line_is_kept_once_and_a_page_seen_again_is_listed_once():
    there_and_back = [(BUTTON, page("receipt", "Sent.")), (LINK, page("form"))]
    note = shown(walk(page("form"), *there_and_back, *there_and_back))
    assert (note.count("Sent."), note.count("url:"), note.count("stale")) == (1, 1, 0)


def test_a_pointer_is_stale_when_its_page_has_lost_a_line_but_not_when_it_has_gained_one():
    start, away = page("mail", "Code 1"), (LINK, page("other"))
    assert "stale" not in shown(walk(start, away, (follow("mail"), page("mail", "Code 1", "More"))))
    assert "/mail (stale" in shown(walk(start, away, (follow("mail"), page("mail", "Erased"))))


def test_a_pointer_is_stale_when_following_it_fails_or_leads_elsewhere():
    start, away = page("mail"), (LINK, page("other"))
    assert "/mail (stale" in shown(walk(start, away, (follow("mail"), page("other"), "refused")))
    assert "/mail (stale" in shown(walk(start, away, (follow("mail"), page("login"))))


def test_lines_that_vanish_in_sight_are_saved_unless_they_only_scrolled_away():
    start, changed = page("settings", "Currency: EUR"), page("settings", "Currency: USD")
    assert shown(walk(start, (BUTTON, changed))).endswith('then)\n"Currency: EUR"\n"Currency: USD"')
    assert shown(walk(start, (Action(type="scroll", text="down"), changed))).endswith("/settings")


def test_typed_values_are_kept_and_passwords_are_not():
    fields = [("textbox", "User", "ada"), ("textbox", "Pin", "••••"), ("password text", "Key", "hunter2")]
    filled = page("login", *(Element(role=role, name=name, value=value) for role, name, value in fields))
    note = walk(page("login"), (Action(type="type", element=2, text="hunter2"), filled))
    assert '"User" = "ada"' in shown(note)
    assert "•" not in shown(note)
    assert "hunter2" not in note.model_dump_json()


def test_pointers_go_before_text_and_one_long_page_does_not_push_out_the_rest():
    moves = [(BUTTON, page("receipt", "Code 123456")), *((LINK, page(f"page{n}")) for n in range(9))]
    assert shown(fit(MEMORY, walk(page("home"), *moves), 60)) == '## Step 1 · App · receipt\n"Code 123456"'
    flood = (BUTTON, page("results", *(f"Result {n}" for n in range(1000))))
    assert "Code 123456" in shown(fit(MEMORY, walk(page("home"), *moves, flood), 1000))
