import itertools
import os

import pytest
from support import toy

import resume


@pytest.fixture(autouse=True, scope="session")
def no_real_keys():
    """A developer's own keys and endpoints must never be used by a test."""
    with pytest.MonkeyPatch.context() as patch:
        for name in list(os.environ):
            if name.startswith(("ANTHROPIC_", "OPENAI_")) or name == "RESUME_API_KEY":
                patch.delenv(name)
        yield


@pytest.fixture
def run(tmp_path):
    """Runs a small study on the toy suite, each time in a new directory unless `out` is given."""
    folders = (tmp_path / f"run-{n}" for n in itertools.count())

    def run_toy(**keys):
        defaults = {"env": toy.SPEC, "tasks": "parcels", "seeds": 1, "memory": "checkpoint", "out": next(folders)}
        return resume.run(**defaults | keys)

    return run_toy
