import os

import pytest


@pytest.fixture(autouse=True, scope="session")
def no_real_keys():
    """A developer's own keys and endpoints must never be used by a test."""
    with pytest.MonkeyPatch.context() as patch:
        for name in list(os.environ):
            if name.startswith(("ANTHROPIC_", "OPENAI_")) or name == "RESUME_API_KEY":
                patch.delenv(name)
        yield
