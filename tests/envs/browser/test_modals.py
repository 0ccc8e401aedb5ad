import pytest

pytestmark = pytest.mark.slow

PAGE = """<p><a href=/x>Journal</a></p><input aria-label=Filter autofocus><iframe src=/behind></iframe>
    <div id=pane style="height: 500px; overflow: auto"><p style="height: 900px">Pane</p></div>
    <p style="height: 3000px">Long</p>"""
BEHIND = "<button onclick='textContent = `Hit`'>Pay</button><p style='height: 900px'>Framed</p>"
BOX = "id=box style='position: fixed; inset: 200px 300px; margin: 0; height: 300px; overflow: auto; background: white'"
VEIL = "style='position: fixed; inset: 0; background: #0008'"
TERMS = "<button>Agree</button><p style='height: 400px'>Terms</p>"
MODALS = {
    "native": f"<dialog {BOX}>{TERMS}</dialog><script>box.showModal()</script>",
    "aria": f"<div role=dialog aria-modal=true {BOX}>{TERMS}</div>",
    "beside a veil": f"<div {VEIL}></div><div role=dialog {BOX}>{TERMS}</div>",
    "unmarked": f"<div {VEIL}><div {BOX}>{TERMS}</div></div>",
    "in a shadow root": f"""<div id=host></div><script>const root = host.attachShadow({{mode: "open"}});
        root.innerHTML = `<dialog {BOX}>{TERMS}</dialog>`; window.box = root.firstChild; box.showModal()</script>""",
}
BEHIND_OFFSETS = "[scrollY, pane.scrollTop, frames[0].scrollY]"
every_modal = pytest.mark.parametrize("modal", MODALS.values(), ids=MODALS)


def live(env):
    return [e.name for e in env.screen.elements if "inert" not in e.states]


@every_modal
def test_only_the_modal_scrolls(site, modal):
    env = site({"/": PAGE + modal, "/behind": BEHIND})
    assert env.do("scroll", text="down") is None
    assert env.evaluate("box.scrollTop") > 100
    assert "nothing more" in env.do("scroll", text="down")
    assert "nothing more" in env.do("scroll", "Terms", "down")
    assert "nothing more" in env.do("scroll", text="down", x=20, y=400)
    assert "nothing more" in env.do("scroll", text="down", x=300, y=100)
    assert env.evaluate(BEHIND_OFFSETS) == [0, 0, 0]


@every_modal
def test_keys_scroll_the_modal_and_not_the_page(site, modal):
    env = site({"/": PAGE + modal, "/behind": BEHIND})
    env.do("click", "Terms")
    for key in ("PageDown", "PageDown", "End", "Space", "ArrowDown"):
        assert env.do("press", text=key) is None
        assert env.evaluate(BEHIND_OFFSETS) == [0, 0, 0]
    assert env.evaluate("box.scrollTop") > 100


@every_modal
def test_the_modal_comes_first_and_what_is_behind_it_is_inert_text(site, modal):
    env = site({"/": PAGE + modal, "/behind": BEHIND})
    assert [(e.role, e.name, e.states) for e in env.screen.elements] == [
        ("button", "Agree", ()),
        ("text", "Terms", ()),
        ("text", "Journal", ("inert",)),
        ("text", "Pay\nFramed", ("inert",)),
        ("text", "Pane\nLong", ("inert",)),
    ]
    assert "Agree" in env.do("click", "Journal")
    assert "inert" in env.do("click", "Pay\nFramed")
    assert "inert" in env.do("scroll", "Pay\nFramed", "down")
    env.evaluate("box.close?.(); (box.parentElement?.style.inset ? box.parentElement : box).remove()")
    env.evaluate("document.querySelector('[style*=fixed]')?.remove()")
    env.do("wait")
    assert live(env) == ["Journal", "Filter", "Pay", "Framed", "Pane", "Long"]


def test_a_cursor_that_was_left_behind_the_modal_takes_no_text(site):
    env = site({"/": PAGE + MODALS["aria"], "/behind": BEHIND})
    env.evaluate("document.querySelector('input').focus()")
    assert "behind a dialog" in env.do("type", text="x")
    assert env.evaluate("document.querySelector('input').value") == ""


def test_a_frame_within_a_modal_is_live_and_scrolls(site):
    modal = "<dialog id=box><iframe src=/behind></iframe></dialog><script>box.showModal()</script>"
    env = site({"/": PAGE + modal, "/behind": BEHIND})
    assert live(env) == ["Pay", "Framed"]
    env.do("scroll", text="down")
    assert env.evaluate(BEHIND_OFFSETS) == [0, 0, 0]
    assert env.evaluate("frames[1].scrollY") > 0


def test_a_modal_within_a_frame_holds_that_frame_and_scrolls_first(site):
    outer = "<a href=/x>Home</a><iframe src=/app width=900 height=700></iframe><p style='height: 3000px'>Foot</p>"
    env = site({"/": outer, "/app": BEHIND + MODALS["native"]})
    assert live(env) == ["Home", "Agree", "Terms", "Foot"]
    env.do("scroll", text="down")
    assert env.evaluate("[scrollY, frames[0].scrollY, frames[0].box.scrollTop > 100]") == [0, 0, True]


def test_the_modal_that_opened_last_is_the_live_one(site):
    env = site("""<dialog id=sure><button>Yes</button></dialog><dialog id=edit><button>Delete</button></dialog>
        <script>edit.showModal(); sure.showModal()</script>""")
    assert live(env) == ["Yes"]


def test_a_menu_that_a_dialog_puts_elsewhere_in_the_document_is_live(site):
    menu = "<ul style='position: absolute; top: 220px; left: 500px; z-index: 9'><li role=option>Oslo</ul>"
    env = site({"/": menu + PAGE + MODALS["beside a veil"], "/behind": BEHIND})
    assert live(env) == ["Oslo", "Agree", "Terms"]


def test_a_tall_dialog_that_moves_with_the_page_is_read_to_its_end_and_no_further(site):
    tall = "<div role=dialog style='position: absolute; top: 50px; left: 300px'><p style='height: 1000px'>Terms</div>"
    env = site({"/": f"{PAGE}<div {VEIL}></div>{tall}", "/behind": BEHIND})
    assert env.do("scroll", text="down") is None
    assert "nothing more" in env.do("scroll", text="down")


@pytest.mark.parametrize(
    "extra",
    [
        "<div style='position: fixed; inset: 0; z-index: -1; background: tan'></div>",
        f"<div {VEIL} hidden></div><div role=dialog aria-modal=true style='opacity: 0'>Shut</div>",
        "<div style='position: fixed; inset: 0; pointer-events: none'></div>",
        "<div role=dialog style='position: fixed; bottom: 0'></div>",
    ],
    ids=["background", "closed", "layer for messages", "not modal"],
)
def test_what_only_resembles_a_modal_holds_nothing_beside_an_inert_part(site, extra):
    env = site({"/": f"<div inert><button>Off</button></div>{PAGE}{extra}", "/behind": BEHIND})
    assert live(env) == ["Journal", "Filter", "Pay", "Framed", "Pane", "Long"]
    env.do("scroll", text="down")
    assert env.evaluate("scrollY") > 0
