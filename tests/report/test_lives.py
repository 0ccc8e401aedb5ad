"""The lives of facts, as the episode page gets them."""

from support import toy

import resume
from resume.auditing.fates import judge
from resume.report.lives import lives_of


def test_lives_follow_the_audit_and_agree_with_what_the_record_says_was_lacking(tmp_path):
    keys = {"tasks": "parcels", "seeds": 1, "cuts": 50, "observation": "elements", "screenshots": False, "workers": 1}
    keys |= {"memory": "checkpoint,none,summary", "arms": "wipe,blank,oracle", "note_budget": 50}
    result, seen = resume.run(env=toy.SPEC, **keys, out=tmp_path), set()
    for episode in result.episodes:
        trace = result.run.whole_trace(episode.trace)
        lives = lives_of(trace)
        drawn = {
            (life.name, step): each.fate
            for life in lives
            for each in life.stretches
            for step in range(each.first, each.last + 1)
        }
        assert drawn == {(j.fact.name, j.step): "evicted" if j.evicted else j.fate for j in judge(trace)}
        assert sum(len(life.stretches) for life in lives) < len(drawn)
        lacking = {f"{life.role}:{each.fate}" for life in lives for each in life.handed_over if each.fate != "kept"}
        assert lacking == set((episode.losses or "").split())
        seen |= {word.partition(":")[2] for word in lacking}
    assert seen >= {"evicted", "never_written", "removed"}
