import pytest
from resume.envs.browser.http import Response
from support.web import loopback_app

from resume.errors import Broken, UsageError

pytestmark = pytest.mark.slow


def test_a_suites_pages_reach_its_own_origins_only(site):
    with loopback_app("Outside") as (port, hits):
        urls = [f"http://{host}:{port}/" for host in ("127.0.0.1", "localhost", "shop.localhost")]
        page = "".join(f"<img src={url}><script>fetch('{url}'); new WebSocket('ws{url[4:]}')</script>" for url in urls)
        env = site(f"{page}<a href={urls[0]}>Away</a><a href=https://127.0.0.1:{port}/>Secure</a>")
        env.do("click", "Away")
        assert "outside the task" in env.names[0]
        env.do("back")
        env.do("click", "Secure")
        assert env.screen.location == f"https://127.0.0.1:{port}/"
        assert env.do("back") is None
        assert hits == []


def test_follow_keeps_to_the_allowed_origins(site, tmp_path):
    env = site({"/": "First", "/inbox": "Inbox"})
    with loopback_app("Outside") as (port, hits):
        for url in (
            tmp_path.as_uri(),
            "javascript:document.write(1)",
            "chrome://version",
            "data:text/html,x",
            "http://[",
            f"http://127.0.0.1:{port}/",
            f"//127.0.0.1:{port}/",
            f"http://shop.localhost@127.0.0.1:{port}/",
            f"http://127.0.0.1:{port}\\.localhost/",
            "http://a b%.localhost/",
        ):
            assert "outside" in env.do("follow", text=url), url
        assert (hits, env.names) == ([], ["First"])
    assert env.do("follow", text="http://mail.localhost/inbox") is None
    assert (env.screen.app, env.names) == ("Mail", ["Inbox"])


def test_a_fixed_host_is_forwarded_to_a_real_port(site):
    with loopback_app("<script>document.write(document.cookie)</script>") as (port, hits):
        env = site(url="http://tracker.localhost/issue?id=1", forward={"tracker.localhost": port})
        assert (env.screen.location, env.names) == ("http://tracker.localhost/issue?id=1", ["a=1; b=2"])
        assert hits[0] == ("tracker.localhost", "/issue?id=1")
    with pytest.raises(Broken, match="The app failed"):
        env.do("follow", text="/gone")


def test_an_address_that_the_user_names_needs_no_handler(site):
    with loopback_app("Mine") as (port, _), loopback_app("Other") as (other, hits):
        env = site(url=f"http://127.0.0.1:{port}/")
        assert env.names == ["Mine"]
        assert env.do("follow", text="/second") is None
        assert "outside" in env.do("follow", text=f"http://127.0.0.1:{other}/")
        assert hits == []
    with pytest.raises(Broken, match="Cannot open"):
        env.reset(seed=0)
    with pytest.raises(UsageError, match="http://"):
        site(url="example.html")


@pytest.mark.parametrize("crash", [lambda request: 1 / 0, lambda request: Response("not bytes")])
def test_a_crash_in_the_app_is_not_the_agents_failure(site, crash):
    env = site({"/": "<a href=/crash>Go</a>", "/crash": crash})
    with pytest.raises(Broken, match=r"GET http://shop\.localhost/crash"):
        env.do("click", "Go")
