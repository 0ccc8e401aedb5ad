"""The browserless office shows what Chromium shows, so what tests find on it holds for the real one."""

import pytest
from support import paper

import resume

pytestmark = pytest.mark.slow


@pytest.mark.parametrize("template", ["declined-cards", "rotate-desks", "door-pins", "ledger-currency"])
def test_it_gives_the_screens_and_the_facts_of_the_real_office(template, tmp_path):
    def seen(env, folder):
        keys = {"seeds": 1, "memory": "none", "arms": "control", "observation": "elements", "screenshots": False}
        result = resume.run(env=env, tasks=template, out=tmp_path / folder, **keys)
        trace = result.run.trace(result.episodes[0].trace)
        return [(trace.screen(moment, {}).structure(), trace.facts(moment)) for moment in trace.moments()]

    assert seen(paper.SPEC, "paper") == seen("office", "real")
