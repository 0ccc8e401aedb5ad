"""Models are asked for a report to the user, and never for their reasoning."""

import json
import re

import pytest
from support.model_server import like_reference
from support.toy import SPEC, Toy

import resume
from resume.plugins.registry import MEMORIES
from resume.prompts import decision_schema

pytestmark = pytest.mark.slow


@pytest.mark.parametrize("memory", MEMORIES.bundled)
def test_no_request_mentions_thoughts_or_reasoning(server, tmp_path, memory):
    server.answer = like_reference(Toy())
    study = {"env": SPEC, "tasks": "parcels", "seeds": 1, "arms": "control", "observation": "elements"}
    result = resume.run(**study, memory=memory, backbone="openai:m", base_url=server.url, out=str(tmp_path / "run"))
    sent = json.dumps([call.body for call in server.calls])
    assert re.findall(r"thought|think|reasoning", sent, re.I) == []
    assert result.episodes[0].success and "- Remarks: " in sent


@pytest.mark.parametrize("key", ["remarks", "thought"])
def test_a_reply_may_give_its_report_under_either_key(key):
    schema = decision_schema(("click", "done"))
    assert list(schema.model_json_schema()["properties"]) == ["remarks", "action"]
    assert schema.model_validate_json(json.dumps({key: "Sent.", "action": {"type": "done"}})).thought == "Sent."
