import time
from datetime import UTC, datetime

import pytest
from resume.envs.browser.clock import SteppedClock
from resume.envs.browser.http import Response

pytestmark = pytest.mark.slow

FORM = """<form method=post action=/save><input name=name aria-label=Name value=old><textarea name=note aria-label=Note>
    </textarea><select name=size aria-label=Size><option>Small<option>Large<option disabled>Huge</select>
    <input type=date name=day aria-label=Day><input type=number aria-label=Count><input readonly aria-label=Fixed>
    <button>Save</button><button disabled>Off</button></form><p>Words</p>"""


def test_a_form_is_filled_posted_and_redirected_across_origins(site):
    moved = Response(status=303, headers={"Location": "http://mail.localhost/sent"})
    env = site({"/": FORM, "/save": moved, "/sent": "Sent"})
    for kind, name, text in [
        ("type", "Name", "Zoë 🙂"),
        ("type", "Note", "one\ntwo"),
        ("select", "Size", "large"),
        ("type", "Day", "3/9/2024"),
        ("click", "Save", ""),
    ]:
        assert env.do(kind, name, text) is None
    assert env.requests[1].form == {"name": "Zoë 🙂", "note": "one\r\ntwo", "size": "Large", "day": "2024-03-09"}
    assert (env.screen.app, env.screen.location, env.names) == ("Mail", "http://mail.localhost/sent", ["Sent"])


def test_bad_actions_are_explained_and_change_nothing(site):
    env = site(FORM)
    before = env.digest()
    for kind, name, text, complaint in [
        ("press", None, "Hyperspace", "not a key"),
        ("press", None, "Control+é", "not a key"),
        ("press", None, "a+b", "not a key"),
        ("type", None, "x", "no field"),
        ("type", "Words", "x", "not a field"),
        ("type", "Save", "x", "not a field"),
        ("type", "Fixed", "x", "read-only"),
        ("type", "Day", "tomorrow", "2024-03-31"),
        ("type", "Count", "many", "number"),
        ("type", "Name", "x" * 30_000, "longer than"),
        ("type", "Name", "half \ud83d pair", "not valid"),
        ("select", "Size", "Medium", "no option"),
        ("select", "Size", "Huge", "disabled"),
        ("select", "Name", "x", "not a drop-down"),
        ("click", "Off", "", "disabled"),
        ("scroll", None, "down", "nothing more"),
        ("back", None, "", "no earlier page"),
    ]:
        assert complaint in env.do(kind, name, text), (kind, name)
        assert env.digest() == before
    assert "outside" in env.do("drag", "Words", to_x=10**30, to_y=-1)


def test_keys_and_typing_at_the_cursor(site):
    env = site({"/": FORM, "/save": lambda request: f"Saved {request.form['name']}"})
    env.do("type", "Name", "")
    assert env.get("Name").value == ""
    for kind, text in [("type", "wrong"), ("press", "ctrl+A"), ("type", "1"), ("press", "+"), ("press", "return")]:
        assert env.do(kind, text=text) is None
    assert env.names == ["Saved 1+"]


def test_a_native_select_opens_on_screen_for_clicks_by_coordinates(site):
    env = site(FORM)
    env.do_at("click", "Size")
    assert [e.name for e in env.screen.elements if e.role == "option"] == ["Small", "Large", "Huge"]
    env.do_at("click", "Large")
    assert env.get("Size").value == "Large"
    assert "Small" not in env.names


def test_double_click_right_click_and_both_kinds_of_drag(site):
    env = site("""<p ondblclick="this.textContent='Twice'" oncontextmenu="this.textContent='Menu'">Target</p>
        <p draggable=true>Card</p><p ondragover="return false" ondrop="this.textContent='Dropped'">Bin</p>
        <input type=range aria-label=Level value=50>""")
    env.do("double_click", "Target")
    env.do("right_click", "Twice")
    x, y = env.get("Bin").centre
    env.do("drag", "Card", to_x=x, to_y=y)
    env.do("drag", "Level", to_x=900, to_y=env.get("Level").centre[1])
    assert (env.names[:3], env.get("Level").value) == (["Menu", "Card", "Dropped"], "100")


def test_scrolling_and_targets_out_of_view(site):
    env = site("""<div style="height:100px;overflow:auto"><p style="height:120px">Pane</p><p>Deep</p></div>
        <p style="height:900px">Gap</p><button onclick="this.textContent='Hit'">Low</button>""")
    assert env.get("Deep").states == env.get("Low").states == ("offscreen",)
    env.do("scroll", "Pane", "down")
    assert (env.get("Deep").states, env.get("Low").states) == ((), ("offscreen",))
    env.do("scroll", text="down")
    assert env.get("Low").states == ()
    env.do("scroll", text="up")
    assert env.do("click", "Low") is None
    assert "Hit" in env.names


def test_a_covered_target_is_not_clicked_through(site):
    env = site("""<button onclick="this.textContent='Hit'">Under</button>
        <div style="position:fixed;inset:0" onclick="this.remove()">Cookies?</div>""")
    assert "Cookies?" in env.do("click", "Under")
    env.do("click", "Cookies?")
    env.do("click", "Under")
    assert env.names == ["Hit"]


def test_alert_confirm_and_prompt_are_seen_and_answered(site):
    env = site("""<script>alert("Welcome")</script><p id=out>-</p>
        <button onclick="out.textContent = [confirm('Sure?'), prompt('Who?', 'Ada'), confirm('More?')]">Ask</button>""")
    assert env.names == ["Welcome", "OK"]
    env.do("press", text="Enter")
    env.screenshots = True
    env.do("click", "Ask")
    assert env.names == ["Sure?", "OK", "Cancel"]
    assert env.screen.screenshot.size == env.screen.size
    assert "dialog is open" in env.do("scroll", text="down")
    env.do_at("click", "OK")
    assert env.get("Answer").value == "Ada"
    env.do("type", "Answer", "Grace " * 40)
    env.do("type", "Answer", "Grace")
    env.do("click", "OK")
    env.do("click", "Cancel")
    assert env.names[0] == "true,Grace,false"


def test_a_new_tab_takes_over_until_it_closes(site):
    env = site(
        {
            "/": "<a href=/help target=_blank>Help</a><button onclick=\"window.open('/help')\">Pop</button>"
            "<a href=/file target=_blank>File</a>",
            "/help": "<button onclick='window.close()'>Close</button>",
            "/file": Response(b"1", headers={"Content-Disposition": "attachment; filename=a.txt"}),
        }
    )
    env.screenshots = True
    env.do("click", "Help")
    assert env.screen.location == "http://shop.localhost/help"
    env.do("back")
    env.do("click", "Pop")
    assert env.names == ["Close"]
    env.do("click", "Close")
    assert env.names == ["Help", "Pop", "File"]
    env.do("click", "File")
    assert env.names == ["Help", "Pop", "File", "Downloaded a.txt."]


def test_only_the_tasks_files_can_be_uploaded(site):
    form = "<form method=post enctype=multipart/form-data><input type=file name=f aria-label=File><button>Send"
    env = site(form, files={"réçu.pdf": b"\x00\xff\r\n", "other.txt": b"no"})
    assert "click this field" in env.do("type", "File", "notes.txt")
    env.do("click", "File")
    assert env.names == ["Choose a file.", "réçu.pdf", "other.txt", "Cancel"]
    env.do("click", "réçu.pdf")
    assert env.get("File").value == "réçu.pdf"
    env.do("click", "Send")
    assert (env.requests[-1].form, env.requests[-1].files) == ({"f": "réçu.pdf"}, {"f": b"\x00\xff\r\n"})


@pytest.mark.parametrize(
    "link",
    [
        "href=/report",
        "href=/report download",
        "href=# onclick=\"Object.assign(document.createElement('a'), {href: '/report', download: ''}).click()\"",
    ],
)
def test_a_download_is_kept_and_announced_in_the_step_that_asks_for_it(site, link):
    report = Response(b"a,b", content_type="text/csv", headers={"Content-Disposition": "attachment; filename=r.csv"})
    env = site({"/": f"<a {link}>Export</a>", "/report": lambda request: time.sleep(0.3) or report})
    env.do("click", "Export")
    assert (env.names, env.downloads) == (["Export", "Downloaded r.csv."], {"r.csv": b"a,b"})


def test_a_step_waits_for_requests_timers_animations_and_redirects(site):
    env = site(
        {
            "/": """<p id=out style="transition: opacity .4s" ontransitionend="this.textContent = 'Faded'">-</p>
                <button onclick="setTimeout(async () => out.textContent = await (await fetch('/slow')).text(), 200)">
                Fetch</button><button onclick="out.style.opacity = .5">Fade</button>
                <button onclick="setTimeout(() => out.textContent = 'Late', 1500)">Later</button>
                <button onclick="setTimeout(() => location = '/hop', 50)">Leave</button>""",
            "/slow": lambda request: time.sleep(0.4) or Response(b"Arrived"),
            "/hop": "<body onload=\"location = '/slow'\">",
        }
    )
    env.do("click", "Fetch")
    assert env.names[0] == "Arrived"
    env.do("click", "Fade")
    assert env.names[0] == "Faded"
    env.do("click", "Later")
    env.do("wait")
    assert env.names[0] == "Late"
    env.do("click", "Leave")
    assert env.screen.location == "http://shop.localhost/slow"


def test_a_step_waits_for_icons_that_have_no_size_until_they_arrive(site):
    icon = Response(b'<svg xmlns="http://www.w3.org/2000/svg" width="9" height="9"/>', content_type="image/svg+xml")
    page = """<button onclick="more.hidden = false">More</button>
        <p id=more hidden><span title=Send onclick="" style="content: url(/icon)"></span>"""
    env = site({"/": page, "/icon": lambda request: time.sleep(0.3) or icon})
    env.do("click", "More")
    assert env.names == ["More", "Send"]


def test_a_page_that_never_rests_is_still_observed(site):
    env = site("<p>Busy</p><script>(function poll() { setTimeout(poll, 20); })(); setInterval(() => {}, 10)</script>")
    env.do("click", "Busy")
    assert env.names == ["Busy"]


def test_back_fetches_the_page_again_and_stops_at_the_first(site):
    codes = iter(["Code 1234", "Already shown"])
    env = site({"/": lambda request: f"<p>{next(codes)}</p><a href=/next>Next</a>", "/next": "Second"})
    env.do("click", "Next")
    assert env.do("back") is None
    assert env.names[0] == "Already shown"
    assert env.do("back")
    assert env.screen.location == "http://shop.localhost/"


def test_clock_locale_and_time_zone_are_fixed(site):
    env = site(
        "<script>document.write(new Date().toLocaleString())</script>", clock=datetime(2020, 2, 3, 4, tzinfo=UTC)
    )
    assert env.names[0].startswith("2/3/2020, 4:00:")


def test_a_page_that_swaps_itself_is_read_once_and_going_back_is_waited_for(site):
    env = site(
        {
            "/": """<button onclick="history.pushState(null, '', '/next'); show()">Next</button><p>First</p><script>
                const show = async () => { document.querySelector("p").innerText = await (await fetch("/at")).text() };
                onpopstate = show;
                let reads = 0;
                Object.defineProperty(document, "title", { get: () => `Read ${++reads}` });
            </script>""",
            "/at": lambda request: Response(f"Visit {len(env.requests)}".encode()),
        }
    )
    reads = env.evaluate("reads")
    env.do("click", "Next")
    assert (env.screen.location, env.screen.title) == ("http://shop.localhost/next", f"Read {reads + 1}")
    assert env.names[-1] == f"Visit {len(env.requests)}"
    env.do("back")
    assert (env.screen.location, env.names[-1]) == ("http://shop.localhost/", f"Visit {len(env.requests)}")


def test_a_step_waits_for_code_that_is_loaded_on_demand(site):
    def script(source):
        return lambda request: time.sleep(0.3) or Response(source.encode(), content_type="text/javascript")

    env = site({
        "/": """<button onclick="import('/editor.js').then((m) => out.textContent = m.word)">Edit</button>
            <button onclick="document.head.append(Object.assign(document.createElement('script'), {src: '/old.js'}))">
            Chart</button><p id=out>Loading</p>""",
        "/editor.js": script("export { word } from '/parser.js'"),
        "/parser.js": script("""await WebAssembly.instantiate(new Uint8Array([0, 97, 115, 109, 1, 0, 0, 0]));
            export const word = 'Editor'"""),
        "/old.js": script("out.textContent = 'Drawn'"),
    })  # fmt: skip
    env.do("click", "Edit")
    assert env.names[-1] == "Editor"
    env.do("click", "Chart")
    assert env.names[-1] == "Drawn"


def test_on_a_stepped_clock_toasts_and_polling_count_steps_and_not_seconds(site):
    page = """<button onclick="toast.hidden = false; setTimeout(() => toast.hidden = true, 700)">Save</button>
        <p id=polls>0</p><p id=toast hidden>Saved</p><p id=session>Signed in</p><script>
        setInterval(async () => polls.textContent = Number(polls.textContent) + await (await fetch('/n')).json(), 700);
        setTimeout(() => session.textContent = 'Expired', 25000);
        clearTimeout(setTimeout(() => session.remove(), 700))</script>"""
    env = site({"/": page, "/n": Response(b"1")}, clock=SteppedClock(2025, 3, 31))
    env.do("click", "Save")
    time.sleep(1)
    assert [e.name for e in env.observe().elements] == ["Save", "1", "Saved", "Signed in"]
    env.do("wait")
    assert env.names == ["Save", "2", "Signed in"]
    env.do("wait")
    assert env.names == ["Save", "3", "Expired"]


def test_a_page_that_polls_by_script_does_not_hold_a_step_for_ever(site, monkeypatch):
    monkeypatch.setattr("resume.envs.browser.tab.SCRIPT_PATIENCE", 0.3)
    polls = []

    def again(request):
        polls.append(time.sleep(0.5))
        return Response(b"poll()", content_type="text/javascript")

    page = """<button onclick="poll()">Start</button><script>let n = 0; function poll() {
        document.head.append(Object.assign(document.createElement('script'), {src: `/again?n=${n++}`})) }</script>"""
    env = site({"/": page, "/again": again})
    assert env.do("click", "Start") is None
    assert len(polls) < 15  # it would otherwise read the page twenty times, once after each
