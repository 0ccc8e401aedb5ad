from collections import Counter

from support import rig

import resume
from resume.runner.slots import STRIKES


def test_every_device_is_used_and_none_is_shared(scripted, tmp_path):
    result = resume.run(**scripted | {"env": rig.SPEC, "workers": 8}, task_file=rig.settings(tmp_path))
    uses = (tmp_path / "uses").read_text().split()
    assert (len(uses), set(uses), result.errors) == (len(result.episodes), {"toy-1", "toy-2"}, [])


def test_a_dead_device_is_rested_and_its_episodes_move_to_another(scripted, tmp_path):
    keys = scripted | {"env": rig.SPEC, "seeds": 8, "memory": "none"}
    result = resume.run(**keys, task_file=rig.settings(tmp_path, dead="toy-1"))
    uses = Counter((tmp_path / "uses").read_text().split())
    assert (result.stopped, result.errors, uses["toy-2"]) == (None, [], 16)
    assert STRIKES <= uses["toy-1"] < 8


def test_the_last_device_is_never_rested(scripted, tmp_path):
    keys = scripted | {"env": rig.SPEC, "seeds": 5, "memory": "none", "arms": "control"}
    result = resume.run(**keys, task_file=rig.settings(tmp_path, devices=["toy-1"], dead="toy-1"))
    assert [episode.error for episode in result.errors] == ["toy-1 is offline"] * 5
