"""A site or a check that fails is an error, and never the agent's failure."""

import socket
import sys
from contextlib import closing

import pytest
from resume.envs.web.suite import Web
from support.sites import Pages, do, names, serving

from resume.errors import Broken, UsageError

pytestmark = pytest.mark.slow

PYTHON = f"{sys.executable} -c"


@pytest.fixture
def site():
    class Site(Pages):
        statuses = {}
        """By path, the statuses of the next answers."""

        def do_GET(self):
            status = (Site.statuses.get(self.path) or [200]).pop(0)
            save = "<button onclick=\"fetch('/save', {method: 'POST'})\">Save</button>"
            self.reply(f"<p>Status {status}</p><a href=/next>Next</a>{save}<img src=/logo>", status)

        do_POST = do_OPTIONS = do_GET

    with serving(Site) as Site.port:
        yield Site


@pytest.fixture
def make(site, task_file):
    def make(keys="check: 'false'"):
        text = f"instruction: Go.\nreference_length: 9\nreset: rm -f later\nurl: http://localhost:{site.port}/\n{keys}"
        env = Web({"task_file": task_file(text)}).make("tasks")
        env.screenshots = False
        return closing(env)

    return make


@pytest.mark.parametrize("path,name,status", [("/next", "Next", 500), ("/next", "Next", 502), ("/save", "Save", 504)])
def test_a_server_error_is_an_error(site, make, path, name, status):
    site.statuses[path] = [status]
    with make() as env:
        env.reset(seed=0)
        with pytest.raises(Broken, match=f"{path} with {status}"):
            do(env, "click", name)


def test_a_missing_page_a_broken_picture_and_a_harmless_error_are_not(site, make):
    site.statuses |= {"/next": [404], "/logo": [500] * 9, "/save": [500]}
    with make("check: 'false'\nharmless_errors: ^/save$") as env:
        env.reset(seed=0)
        assert (do(env, "click", "Save"), do(env, "click", "Next"), names(env.screen)[0]) == (None, None, "Status 404")
        assert not env.verify().passed


def test_a_gateway_is_waited_for_after_a_reset_and_asked_before_the_checks(site, make):
    site.statuses["/"] = [502, 503]
    with make() as env:
        assert names(env.reset(seed=0)[0])[0] == "Status 200"
        site.statuses["/"] = [502]
        with pytest.raises(Broken, match="with 502"):
            env.verify()


@pytest.mark.parametrize(
    "command,error",
    [
        (f"{PYTHON} 'import no_such_module'", UsageError),
        (f"{PYTHON} 'print(mistyped)'", UsageError),
        (f"{sys.executable} no-such-script.py", UsageError),
        (f"{PYTHON} 'import socket; socket.create_connection((\"127.0.0.1\", PORT))'", Broken),
        ("exit 75", Broken),
        ("sh -c 'kill -9 $$'; exit $?", Broken),
        (f"{PYTHON} 'assert 1 == 2'", None),
        (f"{PYTHON} 'dict()[17]'", None),
        ("cmp later absent", None),
    ],
)
def test_a_check_that_cannot_judge_is_told_from_one_that_finds_the_work_missing(make, tmp_path, command, error):
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        check = f"test -f later || exit 1; {command}".replace("PORT", str(closed.getsockname()[1]))
        with make(f"check: |\n  {check}") as env:
            env.reset(seed=0)
            (tmp_path / "later").touch()
            if error:
                with pytest.raises(error, match="check 1"):
                    env.verify()
            else:
                assert not env.verify().passed


def test_a_reset_that_leaves_a_part_of_the_work_done_stops_the_run(make, tmp_path):
    with make("check: {first: test -f first, second: test -f later}") as env:
        env.reset(seed=0)
        (tmp_path / "first").touch()
        with pytest.raises(UsageError, match=r"'first' .* passed after one reset and failed after another"):
            env.reset(seed=0)
