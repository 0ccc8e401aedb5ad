from concurrent.futures import ThreadPoolExecutor
from threading import Barrier

import pytest

pytestmark = pytest.mark.slow

FIELDS = "<input aria-label=Source value=K7Q2><input aria-label=Target>"


def copy(env, name="Source", keys="Control+c"):
    for step in [("click", name), ("press", None, "Control+a"), ("press", None, keys)]:
        assert env.do(*step) is None


def paste(env, name="Target", keys="Control+v"):
    assert env.do("click", name) is None
    assert env.do("press", text=keys) is None
    return env.get(name).value


@pytest.mark.parametrize("keys", ["Control+v", "Control+Shift+v", "Shift+Insert"])
def test_the_next_episode_starts_with_an_empty_clipboard(site, keys):
    env = site(FIELDS)
    copy(env)
    assert paste(env, keys=keys) == "K7Q2"
    env.reset(seed=0)
    assert paste(env, keys=keys) == ""


def test_episodes_that_run_at_once_each_paste_what_they_cut(site):
    together = Barrier(3)

    def play(word):
        env = site(FIELDS.replace("K7Q2", word))
        copy(env, keys="Control+x")
        together.wait(60)
        return paste(env), env.get("Source").value

    with ThreadPoolExecutor(3) as pool:
        assert list(pool.map(play, ["one", "two", "three"])) == [("one", ""), ("two", ""), ("three", "")]


@pytest.mark.parametrize(
    "script",
    [
        "navigator.clipboard.writeText('K7Q2')",
        "navigator.clipboard.write([new ClipboardItem({'text/plain': new Blob(['K7Q2'], {type: 'text/plain'})})])",
        "navigator.permissions.query({name: 'clipboard-write'})"
        ".then((p) => p.state == 'granted' && navigator.clipboard.writeText('K7Q2'))",
        "const t = document.body.appendChild(document.createElement('textarea')); t.value = 'K7Q2'; t.select();"
        "document.execCommand('copy'); t.remove()",
        "document.oncopy = (e) => { e.clipboardData.setData('text/plain', 'K7Q2'); return false };"
        "document.execCommand('copy')",
        "document.oncopy = (e) => { e.stopPropagation(); e.clipboardData.setData('text', 'K7Q2'); e.preventDefault() };"
        "document.execCommand('copy')",
    ],
)
def test_a_copy_button_fills_the_clipboard_of_its_own_episode(site, script):
    pages = {"/": f'<button onclick="{script}">Copy</button><a href=http://mail.localhost/new>On</a>', "/new": FIELDS}
    env, other = site(pages), site(FIELDS)
    env.do("click", "Copy")
    env.do("click", "On")
    assert (paste(env), paste(other)) == ("K7Q2", "")


def test_the_clipboard_reaches_other_tabs_frames_and_the_pages_own_handlers(site):
    env = site({
        "/": """<button onclick="navigator.clipboard.writeText('K7Q2'); window.open('/tab')">Copy</button>""",
        "/tab": """<input aria-label=Code onpaste="value = event.clipboardData.getData('text') + '!'; return false">
            <iframe src=http://pay.localhost/frame></iframe>""",
        "/frame": """<button onclick="navigator.clipboard.readText().then((t) => textContent = t)">Read</button>""",
    })  # fmt: skip
    env.do("click", "Copy")
    assert paste(env, "Code") == "K7Q2!"
    env.do("click", "Read")
    assert env.names == ["Code", "K7Q2"]


@pytest.mark.parametrize(
    "page",
    [
        f"<iframe sandbox srcdoc='{FIELDS}'></iframe>",
        f"<body onload='setTimeout(() => {{ document.write(`{FIELDS}`); document.close() }})'>",
        f"<div id=a></div><script>a.attachShadow({{mode: 'closed'}}).innerHTML = '{FIELDS}'</script>",
    ],
    ids=["without scripts", "rewritten", "closed shadow root"],
)
def test_no_kind_of_document_falls_back_on_the_browsers_clipboard(site, page):
    env, other = site(page), site(page)
    copy(env)
    assert (paste(env), paste(other)) == ("K7Q2", "")


def test_formatting_is_pasted_and_a_password_is_not_copied(site):
    env = site("""<div contenteditable aria-label=Source>a <b>bold</b> word</div>
        <div contenteditable aria-label=Target id=target></div><input type=password aria-label=Secret value=abc>""")
    assert paste(env) == ""
    copy(env)
    copy(env, "Secret")
    assert paste(env) == "a bold word"
    assert env.evaluate("target.querySelector('b').textContent") == "bold"


def test_a_replay_restores_the_clipboard_and_the_digest_covers_it(site):
    env = site(FIELDS)
    untouched = env.digest()
    copy(env)
    control = env.digest()
    env.reset(seed=0)
    copy(env)
    copy(site(FIELDS.replace("K7Q2", "another")))
    assert env.digest() == control != untouched
    assert paste(env) == "K7Q2"
