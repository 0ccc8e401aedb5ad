"""What real sites do: HTTPS, redirects, WebSockets, streams, uploads and downloads."""

import base64
import hashlib
import shutil
import subprocess
import time
from contextlib import ExitStack, closing

import pytest
from resume.envs.web.suite import Web
from support.sites import Pages, do, names, serving

from resume.errors import Broken

pytestmark = pytest.mark.slow

LATE = 0.05
"""Seconds. It is long enough for a step that did not wait to miss the answer."""
LIVE = """<!doctype html><p id=out>Nothing</p>
<button id=ask>Ask</button><button id=listen>Listen</button><button id=stream>Stream</button>
<script>
const show = (text) => (out.textContent = text);
let socket;
ask.onclick = () => {
  if (socket) return socket.send("again");
  socket = new WebSocket(`${location.origin.replace("http", "ws")}/socket`);
  socket.onmessage = (event) => show(event.data);
};
listen.onclick = () => (new EventSource("/events").onmessage = (event) => (show(event.data), event.target.close()));
stream.onclick = async () => {
  const reader = (await fetch("/chunks")).body.getReader();
  for (let part, text = ""; !(part = await reader.read()).done; ) show((text += new TextDecoder().decode(part.value)));
};
</script>"""


class Live(Pages):
    def do_GET(self):
        if self.path == "/socket":
            self.converse()
            return
        parts = {"/events": ["data: An event\n\n"], "/chunks": ["One ", "two ", "three"]}.get(self.path, [])
        self.reply("" if parts else LIVE, kind="text/event-stream" if parts else "text/html")
        for part in parts:
            time.sleep(LATE)
            self.wfile.write(part.encode())

    def converse(self):
        key = self.headers["Sec-WebSocket-Key"] + "258EAFA5-E914-47DA-95CA-C5AB0DC85B11"
        accept = base64.b64encode(hashlib.sha1(key.encode()).digest()).decode()
        self.protocol_version = "HTTP/1.1"
        self.reply(status=101, Upgrade="websocket", Connection="Upgrade", Sec_WebSocket_Accept=accept)
        for text in (b"Hello", b"Again"):
            time.sleep(LATE)
            self.wfile.write(bytes([0x81, len(text)]) + text)
            self.rfile.read(len("again") + 6)


@pytest.fixture
def started(task_file):
    with ExitStack() as stack:

        def start(keys, check="'false'", seed=0):
            text = f"instruction: Go.\nreference_length: 9\ncheck: {check}\n{keys}"
            suite = Web({"task_file": task_file(text if "reset:" in keys else f"{text}\nreset: 'true'")})
            env = stack.enter_context(closing(suite.make("tasks")))
            env.screenshots = False
            env.reset(seed=seed)
            return env

        yield start


def certificate(path):
    request = "req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=localhost -keyout - -out -"
    path.write_bytes(subprocess.run(["openssl", *request.split()], capture_output=True, check=True).stdout)
    return path


@pytest.mark.skipif(not shutil.which("openssl"), reason="needs openssl")
def test_https_sockets_and_streams_after_a_redirect(started, tmp_path):
    with (
        serving(Live, certificate(tmp_path / "site.pem")) as port,
        serving(Live, certificate(tmp_path / "other.pem")) as other,
    ):
        secure = f"https://localhost:{port}"

        class Door(Pages):
            def do_GET(self):
                self.reply(status=302, Location=f"{secure}/home")

        with serving(Door) as door:
            env = started(f"url: http://localhost:{door}/\norigins: {secure}\ncertificate: site.pem")
            assert env.screen.location == f"{secure}/home"
            steps = {"Ask": "Hello", "Listen": "An event", "Stream": "One two three"}
            for button, answer in [*steps.items(), ("Ask", "Again")]:
                assert (do(env, "click", button), names(env.screen)[0]) == (None, answer)
            assert do(env, "follow", text=f"{secure}/deeper") is None
            assert "outside" in do(env, "follow", text=f"https://localhost:{other}/")
        with pytest.raises(Broken, match="ERR_CERT"):
            started(f"url: https://localhost:{other}/\ncertificate: site.pem")


class Desk(Pages):
    def do_GET(self):
        if self.path == "/report":
            self.reply("a,b", kind="text/csv", Content_Disposition="attachment; filename=report.csv")
            return
        upload = "<input type=file aria-label=Upload onchange='files[0].text().then(t => got.textContent = t)'>"
        self.reply(f"<p>At {self.path}</p><a href=/report>Export</a>{upload}<p id=got>")


def test_apps_uploads_downloads_and_the_page_reach_the_checks(started):
    with serving(Desk) as one, serving(Desk) as two:
        apps = f"apps:\n  Mail: http://localhost:{one}/\n  Books: http://localhost:{two}/books/{{seed}}"
        checks = """\n  - grep Dear "$RESUME_PAGE"\n  - cat "$RESUME_DOWNLOADS/report.csv" """
        env = started(f"url: http://localhost:{one}/\nfiles: {{letter.txt: Dear all}}\n{apps}", checks, seed=7)
        assert env.screen.app == "Mail" and "Mail, Books" in env.guide
        assert "there are: Mail, Books" in do(env, "open_app", text="Bank")
        do(env, "open_app", text="books")
        assert (env.screen.app, names(env.screen)[0]) == ("Books", "At /books/7")
        for name in ("Export", "Upload", "letter.txt"):
            assert do(env, "click", name) is None
        do(env, "wait")
        assert [(check.passed, check.found) for check in env.verify().checks] == [(True, "Dear all"), (True, "a,b")]


def test_parallel_episodes_have_words_of_their_own_and_commands_get_no_key(started, monkeypatch):
    monkeypatch.setenv("ANTHROPIC_API_KEY", "sk-dummy")
    monkeypatch.setenv("SITE_NAME", "shop")
    with serving(Desk) as port:
        keys = f"url: http://localhost:{port}/?shop=x{{episode}}\nparallel: yes"
        check = "echo $RESUME_EPISODE $SITE_NAME $ANTHROPIC_API_KEY; false"
        one, other = started(keys, check), started(keys, check)
        assert "open_app" not in one.actions
        assert one.screen.location != other.screen.location and one.digest() == other.digest()
        assert one.verify().checks[0].found == f"{one.screen.location.partition('=x')[2]} shop"
