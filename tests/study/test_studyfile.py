import pytest

from resume import UsageError
from resume.study import studyfile

CLEAN = (
    "description: Étude\nmemory: [checkpoint, last-n:n=5]\ncuts: [25, 50]\nseeds: 10\nnote_budget: 2000\narms: [wipe]\n"
)


def load(tmp_path, data, **flags):
    path = tmp_path / "study.yaml"
    path.write_bytes(data.encode() if isinstance(data, str) else data)
    return studyfile.load(path, flags)[1]


@pytest.mark.parametrize(
    "saved",
    [
        CLEAN.encode("utf-8-sig"),
        CLEAN.encode("utf-16"),
        CLEAN.encode("cp1252"),
        CLEAN.replace("\n", "\r\n"),
        CLEAN.replace("\n", "\r"),
        CLEAN.replace("\n", "  \n\n"),
        CLEAN.replace(": ", ":\t"),
        CLEAN.replace(": ", ":\N{NO-BREAK SPACE}"),
        "# My study\n---\n" + CLEAN,
        CLEAN.replace("note_budget: 2000", "Note-Budget: 2,000").replace("[wipe]", "Wipe"),
        CLEAN.replace("[25, 50]", "25%, 50 %").replace("[checkpoint, last-n:n=5]", "Checkpoint, last-n:n=5"),
        CLEAN.replace("[25, 50]", "25; 50"),
        CLEAN.replace("seeds: 10", "seeds: 010"),
        CLEAN + "scribe:\n",
    ],
)
def test_a_file_as_people_save_it_gives_the_same_study(tmp_path, saved):
    clean = load(tmp_path, CLEAN)
    assert (clean.memory, clean.cuts, clean.seeds) == (("checkpoint", "last-n:n=5"), (25, 50), 10)
    assert load(tmp_path, saved) == clean


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("memroy: [tsr]", "Unknown key 'memroy'. Did you mean 'memory'"),
        ("seeds: 1\nseeds: 2", "line 2: 'seeds' is given twice"),
        ("seeds: 1\nSeeds: 2", "gives 'seeds' twice"),
        ("cuts: [0.25]", "whole percentage from 1 to 99"),
        ("seeds: many", "'seeds' in .*study.yaml: 'many' is not valid"),
        ("seeds: 1.000", "'seeds' in .*is not valid"),
        ("memory: []", "at least one value"),
        ("env: [office, miniwob]", "'env' in .* is not valid"),
        ("memory: [tsr", "line 1 is not valid YAML"),
        ("- a list", "key: value"),
        ("", "key: value"),
        ("a: " + "[" * 5000, "nested more than 20"),
        ("a: &a [*a]", "counting aliases"),
        ("a: " + "x" * (1 << 20), "larger than the limit of 1 MiB"),
    ],
    ids=lambda value: value[:20],
)
def test_a_bad_file_is_refused_with_its_cause(tmp_path, text, message):
    with pytest.raises(UsageError, match=message):
        load(tmp_path, text)


def test_flags_override_the_file_and_another_env_drops_its_tasks(tmp_path):
    assert load(tmp_path, CLEAN, seeds="3").seeds == 3
    assert studyfile.load("quick", {"env": "Office"})[1].tasks
    assert studyfile.load("quick", {"env": "miniwob"})[1].tasks == ()


def test_a_relative_path_is_read_from_the_files_folder(tmp_path):
    assert load(tmp_path, "memory: tsr, ./mine.py").memory == ("tsr", f"{tmp_path}/mine.py")


def test_the_default_arms_are_control_wipe_and_blank(tmp_path):
    assert load(tmp_path, "seeds: 1").arms == ("control", "wipe", "blank")
