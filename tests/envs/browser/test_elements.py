import io

import PIL.Image
import pytest
from resume.envs.browser.tab import MAX_ELEMENTS

pytestmark = pytest.mark.slow


def listing(env):
    return [(e.role, e.name, e.value, e.states) for e in env.screen.elements]


def test_roles_names_values_and_states_in_document_order(site):
    env = site("""<title>Orders</title><h1>Open <i>orders</i></h1><p>Your <b>code</b> is<br>42. <a href=/x>More</a></p>
        <nav><a href=/a aria-current=page>A</a> | <a href=/b>B</a></nav>
        <table><tr><th>Item<th>Note<th>Cost<tr><td>Pen<td><td>3<tr><td>Ink<td><button disabled>Buy</button></table>
        <label>Name <input value=Ada></label><label for=p>Secret</label><input id=p type=password value=abc>
        <label><input type=checkbox checked> Gift</label><input type=radio aria-label=Post>
        <label>Size <select><option>S<option selected value=2>M</select></label>
        <details open><summary>Help</summary>Shown</details><div onclick="">Tile</div><input type=submit value=Go>""")
    assert (env.screen.app, env.screen.title, env.screen.location) == ("Shop", "Orders", "http://shop.localhost/")
    assert listing(env) == [
        ("heading", "Open orders", "", ()),
        ("text", "Your code is 42. More", "", ()),
        ("link", "More", "", ()),
        ("link", "A", "", ("selected",)),
        ("link", "B", "", ()),
        ("text", "Item | Note | Cost", "", ()),
        ("text", "Pen | | 3", "", ()),
        ("text", "Ink | Buy", "", ()),
        ("button", "Buy", "", ("disabled",)),
        ("textbox", "Name", "Ada", ()),
        ("textbox", "Secret", "•••", ()),
        ("checkbox", "Gift", "", ("checked",)),
        ("radio", "Post", "", ()),
        ("combobox", "Size", "M", ()),
        ("button", "Help", "", ("expanded",)),
        ("text", "Shown", "", ()),
        ("clickable", "Tile", "", ()),
        ("button", "Go", "", ()),
    ]
    assert env.get("Size").options == ("S", "M")


def test_what_cannot_be_seen_is_not_listed(site):
    env = site("""<p hidden>a<p style="visibility:hidden">b<p style="opacity:0">c<p style="font-size:0">d</p>
        <div style="height:0;overflow:hidden">e</div><details><summary>Shut</summary>f<p>g</details>
        <input type=hidden value=h><script>"i"</script><template>j</template><p style="text-indent:-9999px">k</p>
        <button>Go<span hidden>l</span><span style="opacity:0">m</span></button>""")
    assert env.names == ["Shut", "Go"]


def test_a_hidden_checkbox_is_worked_through_its_label(site):
    env = site("<input id=c type=checkbox hidden><label for=c>Dark mode</label>")
    assert env.do("click", "Dark mode") is None
    assert listing(env) == [("checkbox", "Dark mode", "", ("checked",))]


def test_open_and_closed_shadow_roots_with_slots(site):
    env = site("""<div id=a><b>slotted</b></div><div id=b></div><script>
        a.attachShadow({mode: "open"}).innerHTML = "<p>Before <slot></slot></p><input aria-label=Inner>";
        b.attachShadow({mode: "closed"}).innerHTML = "<button onclick='this.textContent=`Hit`'>Shut in</button>";
        </script>""")
    assert env.names == ["Before slotted", "Inner", "Shut in"]
    assert env.do_at("type", "Inner", "hello") is None
    assert env.do("click", "Shut in") is None
    assert (env.get("Inner").value, env.names[-1]) == ("hello", "Hit")


def test_nested_frames_of_the_same_and_of_another_origin(site):
    env = site(
        {
            "/": "<p>Top</p><iframe src=/same style='margin:40px;border:9px solid' width=500 height=300></iframe>"
            "<iframe sandbox srcdoc='<p>Sandboxed</p>'></iframe><p style='height:2000px'>Gap</p>"
            "<iframe src='http://far.localhost/far'></iframe>",
            "/same": "<p>Same</p><iframe src='http://pay.localhost/other' style='padding:7px'></iframe>",
            "/other": "<form action=/paid><input name=card aria-label=Card><button>Pay</button></form>",
            "/paid": lambda request: f"Paid with {request.query['card']}",
            "/far": "<button onclick='this.textContent=`Reached`'>Far</button>",
        }
    )
    assert env.names == ["Top", "Same", "Card", "Pay", "Sandboxed", "Gap", "Far"]
    assert env.get("Far").states == ("offscreen",)
    assert env.do_at("type", "Card", "4242") is None
    assert env.do_at("click", "Pay") is None
    assert "Paid with 4242" in env.names
    assert env.do("click", "Far") is None
    assert env.get("Reached").states == ()
    assert env.do("click", "Sandboxed") is None


def test_a_huge_page_is_capped_round_what_is_in_view(site):
    env = site("".join(f"<div><a href=#{n}>Row {n}</a></div>" for n in range(5000)))
    env.evaluate("document.links[3000].scrollIntoView()")
    env.do("wait")
    assert len(env.names) == MAX_ELEMENTS + 1
    assert env.get("Row 3000").states == ()
    assert env.names[-1].startswith(f"{5000 - MAX_ELEMENTS} more elements")


def test_odd_pages_can_be_read(site):
    env = site("""<form><input name=matches aria-label=One><input name=childNodes aria-label=Two></form><p id=p></p>
        <svg><a href=/x><text y=20>Drawn</text></a></svg><script>
        p.textContent = "half \\ud83d pair"; Array.prototype.toJSON = () => "spoilt";
        let deep = document.body; for (let i = 0; i < 400; i++) deep = deep.appendChild(document.createElement("div"));
        deep.textContent = "x".repeat(9000);</script>""")
    assert env.names == ["One", "Two", "half \ufffd pair", "Drawn", "x" * 2000 + "…"]


def test_screenshots_match_the_boxes_and_hold_no_caret(site):
    env = site("<input aria-label=Field><p><button style='background:#f00;border:0;padding:30px' title=Red></button>")
    assert env.screen.screenshot is None
    env.screenshots = True
    env.do("click", "Field")
    picture = PIL.Image.open(io.BytesIO(env.screen.screenshot.png)).convert("RGB")
    assert picture.size == env.screen.size == (1024, 768)
    assert picture.getpixel(env.get("Red").centre) == (255, 0, 0)
    left, top, width, height = env.get("Field").box
    assert picture.crop((left + 3, top + 4, left + width - 3, top + height - 4)).getcolors(1)


def test_a_forms_unlabelled_fields_are_named_by_their_cell_heading_or_by_the_form(site):
    env = site("""<form><table><tr><th>Title<td><input name=title><th>Status<td><select name=s><option>open</select>
        <tr><td>Not a heading<td><input name=owner></table><input type=date>
        <label><input placeholder=Payee><ul role=listbox><li role=option>Alder</ul><button>More</button></label></form>
        <input name=outside>""")
    fields = [e.name for e in env.screen.elements if e.role in ("textbox", "combobox")]
    assert fields == ["Title", "Status", "owner", "date", "Payee", ""]


def test_a_mark_drawn_by_a_style_keeps_words_apart(site):
    env = site("<style>i::before { content: '•' }</style><p>Alder<i></i>INV-1</p><p>un<b>broken</b></p>")
    assert env.names == ["Alder INV-1", "unbroken"]


def states(env):
    return {e.name: e.states for e in env.screen.elements}


def test_toggles_show_their_state_whether_aria_or_a_class_gives_it(site):
    env = site("""<style>.dim { background: gray }</style>
        <p onclick="event.target.classList.toggle('inactive')">
        <button>Notes</button><button class=inactive>Pads</button>
        <p><button aria-pressed=false>Bold</button> <button aria-expanded=false>More</button>
        <ul><li class=active><a href=/a>Home</a><li><a href=/b class="text-current active:underline">Help</a></ul>
        <p><button class=dim>Day</button><button>Week</button><button class=dim>Month</button>
        <p><button>Save</button><button class=dim>Cancel</button>""")
    assert states(env) == {
        "Notes": ("checked",), "Pads": ("unchecked",), "Bold": ("unchecked",), "More": ("collapsed",),
        "Home": ("selected",), "Help": (), "Day": (), "Week": ("highlighted",), "Month": (), "Save": (), "Cancel": (),
    }  # fmt: skip
    env.do("click", "Pads")
    assert states(env)["Pads"] == states(env)["Notes"] == ("checked",)


def test_a_row_with_controls_keeps_its_columns(site):
    env = site("""<table><tr><th>ID<th>Title<th>Owner<th>Count
        <tr><td>9<td><a href=/9>Credit notes</a><td><td><input aria-label=Count value=2>
        <tr><td colspan=3>See <a href=/all>all</a><td>2</table>
        <div role=row><span role=cell>Ink</span><span role=cell></span><span role=cell><button>Buy</button></span></div>
        <style>li p { display: flex } li span { width: 200px }</style>
        <ul><li><p><span><a href=/1>May 1</a></span><span>Rent</span><span></span><span>900</span></p>
        <li><p><span>May 2</span><span>Fees</span><span>12</span><span></span></p></ul>""")
    assert env.names == [
        "ID | Title | Owner | Count", "9 | Credit notes | | 2", "Credit notes", "Count", "See all | | | 2", "all",
        "Ink | | Buy", "Buy", "May 1 | Rent | | 900", "May 1", "May 2 | Fees | 12 |",
    ]  # fmt: skip


def test_only_the_records_in_a_page_that_is_laid_out_as_a_table_are_rows(site):
    env = site("""<table><tr><td><a href=/>Menu</a><td><table><tr><td>9<td><a href=/9>Notes</a></table></table>
        <form><table><tr><th>Title<td><input name=title></table></form>""")
    assert env.names == ["Menu", "9 | Notes", "Notes", "Title", "Title"]


def test_a_control_without_words_is_named_for_its_icon_and_never_by_its_styling(site):
    env = site("""<style>i::before, .star::before { content: "•" } .px-2 { padding: 9px }</style>
        <button class="btn btn-sm"><i class="fa fa-fw fa-trash"></i></button>
        <button class="css-1x9z"><svg width=9 height=9 aria-label=Share></svg></button>
        <span class="star active svelte-17bk" onclick=""></span><div class="gutter px-2" onclick=""></div>
        <div class="gutter px-2" onclick="" aria-hidden=true></div><div contenteditable class=cm-content>Words</div>
        <button title="Pending entries">!</button>
        <p><button class="tool ed-bold"><i></i></button><button class="tool ed-align-left"><i></i></button>""")
    assert listing(env) == [
        ("button", "trash", "", ()),
        ("button", "Share", "", ()),
        ("clickable", "star", "", ("selected",)),
        ("clickable", "", "", ()),
        ("textbox", "", "Words", ()),
        ("button", "! (Pending entries)", "", ()),
        ("button", "bold", "", ()),
        ("button", "align left", "", ()),
    ]


def test_a_list_that_is_cut_short_says_so_and_its_other_options_can_be_chosen(site):
    env = site(f"<select aria-label=Town>{''.join(f'<option>Town {n}' for n in range(320))}</select>")
    assert env.get("Town").options[-2:] == ("Town 299", "… and 20 more, which select also takes")
    env.do("select", "Town", "Town 319")
    assert env.get("Town").value == "Town 319"


def test_a_field_in_a_grid_is_named_by_its_row_and_column(site):
    env = site("""<form><table><tr><td><th>Filter<th>Show<th>Sort
        <tr><th>Title<td><input name=t><td><input type=checkbox name=c><td><input type=radio name=s></table></form>""")
    assert [e.name for e in env.screen.elements if e.role != "text"] == ["Title", "Title Show", "Title Sort"]
