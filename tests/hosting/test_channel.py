"""Calls to a real child process."""

import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest

from resume.hosting.channel import Channel
from resume.hosting.group import Group

SERVER = """
import json, sys, time
print("a wrapper's greeting", flush=True)
for request in map(json.loads, sys.stdin):
    if request == "die":
        print('{"result": "cut sh', end="", flush=True)
        sys.exit("out of memory")
    print("working", file=sys.stderr, flush=True)
    while request == "chatter":
        print(".", end="", flush=True)
        time.sleep(0.01)
    print(json.dumps({"result": request}), flush=True)
"""


@pytest.fixture
def served():
    with closing(Channel()) as channel, closing(Group()) as group:
        yield channel, group, group.start([sys.executable, "-c", SERVER], {}, channel=channel)


def test_replies_arrive_whole_and_other_output_is_skipped(served):
    channel, _, child = served
    for request in ("Zoë\n東京", {"picture": "x" * 5_000_000}, None):
        assert channel.call(request, 60) == {"result": request}
    assert not channel.hung_up()
    channel.close(patience=60)
    assert channel.hung_up() and child.wait(60) == 0


def test_output_that_is_no_reply_does_not_put_off_the_deadline(served):
    channel, _, _ = served
    channel.call("start", 60)
    with pytest.raises(TimeoutError):
        channel.call("chatter", 0.3)


def test_a_death_in_the_middle_of_a_reply_is_no_reply(served):
    channel, _, child = served
    for _ in range(2):
        with pytest.raises(EOFError):
            channel.call("die", 60)
    assert channel.hung_up(60) and child.last_words() == "out of memory"


def test_closing_the_group_frees_a_caller_in_another_thread(served):
    channel, group, child = served
    with ThreadPoolExecutor() as pool:
        call = pool.submit(channel.call, "chatter", 600)
        child.wait_until(lambda: child.last_words() == "working", 60)
        group.close()
        assert isinstance(call.exception(60), EOFError)
