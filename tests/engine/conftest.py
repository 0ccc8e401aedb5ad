import itertools

import pytest
from support import toy

import resume


@pytest.fixture
def run(tmp_path):
    """Runs a small study on the toy suite, each time in a new directory unless `out` is given."""
    folders = (tmp_path / f"run-{n}" for n in itertools.count())

    def run_toy(**keys):
        defaults = {"env": toy.SPEC, "tasks": "parcels", "seeds": 1, "memory": "checkpoint", "out": next(folders)}
        return resume.run(**defaults | keys)

    return run_toy
