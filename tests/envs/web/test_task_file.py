import unicodedata

import pytest
from resume.envs.web.suite import Web
from support.command import command

TASK = """\
url: http://localhost:8000/
instruction: Ship it.
reference_length: 5
reset: sh reset.sh "$RESUME_TASK_DIR"/shop.db
check: python3 $RESUME_TASK_DIR/check.py shop.db
"""


def test_the_version_follows_scripts_and_not_the_sites_data(task_file, tmp_path):
    def version(text=TASK, **files):
        for name, content in files.items():
            (tmp_path / name.replace("_", ".")).write_text(content)
        return Web({"task_file": task_file(text)}).templates()[0].version

    first = version(reset_sh="a", check_py="a", shop_db="a")
    assert version(shop_db="b") == version(TASK + "parallel: true") == first
    assert len({first, version(reset_sh="b"), version(check_py="b"), version(TASK.replace("8000", "80"))}) == 4


@pytest.mark.parametrize(
    "old,new",
    [
        ("8000/", "8000/?token={}&page=1"),
        ("8000/", "8000/?page=1#access_token={}"),
        ("8000/", "8000/login/{}0123456789abcdef?page=1"),
        ("check: python3", "check: DB_PASS={} PAGE=1 python3"),
        ("check: python3", "check: psql postgres://me:{}@localhost/page=1; python3"),
        ("reset: sh", "reset: mysql -u me -p{} page=1; sh"),
        ("reset: sh", "reset: curl -u me:{} localhost/page=1; sh"),
        ("reset: sh", "reset: ./seed --password {} page=1; sh"),
        ("Ship it.", "Sign in with {}, and ship page=1.\nsecrets: {}"),
    ],
)
def test_the_version_follows_all_but_a_secret(task_file, old, new):
    def version(secret, page="=1"):
        text = TASK.replace(old, new.replace("{}", secret).replace("=1", page))
        return Web({"task_file": task_file(text)}).templates()[0].version

    assert version("first-0ne") == version("and.the-s3cond") != version("first-0ne", "=2")


def test_a_secret_in_a_script_may_change_and_a_text_to_look_for_may_not(task_file, tmp_path):
    def version(text=TASK, script=""):
        (tmp_path / "check.py").write_text(script)
        return Web({"task_file": task_file(text)}).templates()[0].version

    assert version(script='PASSWORD = "one"') == version(script='PASSWORD = "two"')
    assert version(TASK + "milestones: grep API_KEY=one .env") != version(TASK + "milestones: grep API_KEY=two .env")
    assert version(TASK.replace("8000/", "8000/?key=SHOP-1")) != version(TASK.replace("8000/", "8000/?key=SHOP-2"))


def test_a_task_without_secrets_has_the_version_under_which_runs_were_stored(task_file):
    text = TASK + "milestones: [test -f a, test -f a, test -f b]"
    assert Web({"task_file": task_file(text)}).templates()[0].version == "b13bf280"


@pytest.mark.parametrize(
    "more,devices",
    [("", ["site"]), ("parallel: true", None), ("tasks: [{name: a, parallel: true}, {name: b}]", ["site"])],
)
def test_episodes_overlap_only_if_every_task_allows_it(task_file, more, devices):
    assert Web({"task_file": task_file(TASK + more)}).devices() == devices


@pytest.mark.parametrize(
    "old,new,message",
    [
        ("http://localhost:8000/", "localhost:8000", "write a whole address"),
        ("8000", "80000", "write a whole address"),
        ("http://localhost:8000/", "file:///tmp/page.html", "write a whole address"),
        ("//localhost", "//ann:hunter2@localhost", "no user name or password"),
        ("reset:", "#", "'reset' is missing"),
        ("check: python3", "check: ! python3", "line 5: put a value that starts with ! in quotes"),
        ("check: python3", "check: [ -f sent ] #", "write 'test -f …'"),
        ("url:", "#", "'url' is missing"),
        ("length: 5", "length: 5\nvolatile: '('", "not a regular expression"),
        ("length: 5", "length: 5\nvolatile: ['a*']", "matches empty text"),
        ("length: 5", "length: 5\norigins: [example]", "write a whole address"),
        ("length: 5", "length: 5\nfiles: {a/b.txt: x}", "without a folder"),
        ("length: 5", "length: 5\ncertificate: tasks.yaml", "a PEM file"),
        ("length: 5", "length: 5\ncertificate: absent.pem", "cannot read"),
        ("length: 5", "length: 5\nparallel: 4", "'parallel' is not valid"),
        ("length: 5", "length: 5\norigin: http://localhost", "Did you mean 'origins'"),
    ],
)
def test_a_bad_file_is_refused_with_its_cause(task_file, old, new, message):
    status, _, error = command("list", "tasks", "--env=web", "--task-file", task_file(TASK.replace(old, new)))
    assert status == 2
    assert message in error and "tasks.yaml" in error and "hunter2" not in error


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_file_as_people_save_it_gives_the_same_task(task_file, encoding):
    text = TASK.replace("Ship it.", "Ship it to Zoë!").replace("check.py", "check.py Zoë")
    clean = Web({"task_file": task_file(text)}).templates()
    saved = unicodedata.normalize("NFD", text).replace("\n", "\r\n").replace("url: ", "URL:\t")
    assert Web({"task_file": task_file(saved, encoding)}).templates() == clean


def test_it_needs_a_task_file():
    status, _, error = command("run", "--env=web")
    assert status == 2 and "--task-file" in error
