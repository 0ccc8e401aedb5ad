"""The manual names only what exists, and lists all that is public."""

import re

import pytest
from support import manual
from support.manual import COMMANDS, ROOT

import resume
from resume.study import studyfile

SOURCE_FOLDERS = ("resume", "memories", "envs", "protocols", "tests", "benchmarks")


def prose(page):
    return manual.FENCED.sub("", manual.read(page))


def flags_of(verb):
    names = {flag for parameter in COMMANDS[verb].params for flag in (*parameter.opts, *parameter.secondary_opts)}
    return {name for name in names if name.startswith("--")}


def anchors(page):
    headings = re.findall(r"(?m)^#+ (.*)", prose(page))
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("page", manual.PAGES)
def test_links_and_paths_lead_somewhere(page):
    for target, anchor in re.findall(r"\]\((?!https?:)([^)#\s]*)#?([^)\s]*)\)", prose(page)):
        path = (ROOT / page).parent / target if target else ROOT / page
        assert path.exists(), target
        assert not anchor or anchor in anchors(path), f"{target}#{anchor}"
    paths = re.findall(rf"`(?:python |pytest )?((?:{'|'.join(SOURCE_FOLDERS)})/[\w./-]*)[` ]", prose(page))
    assert [path for path in paths if not (ROOT / path).exists()] == []


@pytest.mark.parametrize("page", manual.PAGES)
def test_commands_that_are_only_mentioned_or_cannot_run_here_have_real_flags(page):
    for line in (*manual.commands(page), *re.findall(r"`([^`]+)`", prose(page))):
        if named := re.match(r"resume ([a-z]+)", line):
            assert set(re.findall(r"(?<=\s)--[\w-]+", line.partition(" # ")[0])) <= flags_of(named[1]), line


def test_the_reference_page_lists_every_command_key_study_and_python_name():
    text = manual.read("docs/reference.md")
    names = [*(f"resume {verb}" for verb in COMMANDS), *studyfile.KEYS, *studyfile.bundled(), *dir(resume)]
    assert [each for each in names if f"`{each}" not in text] == []


@pytest.mark.parametrize("verb", COMMANDS)
def test_the_reference_page_lists_every_flag(verb):
    """A study key stands for the flag of the same name."""
    text = manual.read("docs/reference.md")
    study_keys = text.partition("## Study keys")[2].partition("\n## ")[0]
    keys = {f"--{key}".replace("_", "-") for key in re.findall(r"`(\w+)`", study_keys)}
    assert sorted(flags_of(verb) - keys - set(re.findall(r"--[\w-]+", text))) == []
