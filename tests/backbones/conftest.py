import os

import pytest
from support.model_server import KEY, ModelServer

from resume.plugins.registry import make_backbone


@pytest.fixture(autouse=True)
def dummy_keys(monkeypatch):
    for name in list(os.environ):
        if name.startswith(("ANTHROPIC_", "OPENAI_", "RESUME_API_KEY")):
            monkeypatch.delenv(name)
    monkeypatch.setenv("ANTHROPIC_API_KEY", KEY)
    monkeypatch.setenv("OPENAI_API_KEY", KEY)


@pytest.fixture(params=["anthropic:claude-sonnet-4-6", "openai:gpt-5.6-sol"], ids=["anthropic", "openai"])
def spec(request):
    return request.param


@pytest.fixture
def server():
    with ModelServer('{"word": "hello"}') as running:
        yield running


@pytest.fixture
def connect(server):
    return lambda spec: make_backbone(spec, base_url=server.url)
