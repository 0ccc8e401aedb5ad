"""Merges run directories and episode tables into one set of episodes, refusing what must not be pooled."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from resume.analysis.csv_in import read_episodes
from resume.analysis.dataset import Dataset
from resume.errors import UsageError
from resume.records import Episode, Key
from resume.store import Run

MOST_FORMATS = 100
"""In one group, since ranks compare every two of them."""
MOST_NAMED = 10


class Entry(NamedTuple):
    source: Path
    line: int | None
    episode: Episode

    @property
    def place(self) -> str:
        return f"{self.source}, line {self.line}" if self.line else str(self.source)


def load(sources: Sequence[Path], keep_first: bool = False) -> Dataset:
    """With `keep_first`, a task that one format ran in several sources is taken, whole, from the first of them.

    The outcome is the partial score if every run directory among the sources was last given that.
    """
    entries: list[Entry] = []
    runs: list[tuple[Run, list[Episode]]] = []
    for source in sources:
        if source.is_dir():
            run = Run.open(source)
            runs.append((run, run.episodes()))
            found = [Entry(source, None, episode) for episode in runs[-1][1]]
        else:
            found = [Entry(source, line, episode) for line, episode in read_episodes(source)]
        if keep_first:
            earlier = _index(entries)
            found = [entry for entry in found if not _matches(earlier, entry.episode.key.control, entry.episode)]
        entries += found
    _refuse_unlike(runs)
    _refuse_crowds(entries)
    if problems := list(_problems(entries)):
        more = [f"… and {len(problems) - MOST_NAMED:,} more."] if problems[MOST_NAMED:] else []
        raise UsageError("\n".join(problems[:MOST_NAMED] + more))
    episodes, studies = [entry.episode for entry in entries], [run.manifest.study for run, _ in runs]
    return Dataset(
        episodes,
        outcome="score" if {study.outcome for study in studies} == {"score"} else "success",
        unfinished={key for run, _ in runs for key in run.unfinished(episodes)},
        published=list(dict.fromkeys(each for study in studies for each in study.published)),
    )


def _index(entries: Sequence[Entry]) -> dict[Key, dict[str | None, Entry]]:
    """The first entry for each key and mode of progress."""
    index: dict[Key, dict[str | None, Entry]] = {}
    for entry in entries:
        index.setdefault(entry.episode.key, {}).setdefault(entry.episode.progress, entry)
    return index


def _matches(index: dict[Key, dict[str | None, Entry]], key: Key, episode: Episode) -> list[Entry]:
    """A row that names no mode of progress could be in either."""
    modes = index.get(key, {})
    return [entry for mode, entry in modes.items() if episode.progress == mode or None in (episode.progress, mode)]


def _problems(entries: Sequence[Entry]) -> Iterator[str]:
    index = _index(entries)
    for entry in entries:
        episode = entry.episode
        first = _matches(index, episode.key, episode)[0]
        if first is not entry:
            if first.source == entry.source and first.line != entry.line:
                where, remedy = f"line {first.line}", "Remove one of the two."
            else:
                where, remedy = first.place, "Name one source, or pass --keep-first."
            yield f"{entry.place}: {_describe(episode)} is a duplicate of {where}. {remedy}"
        # A run that is still going may hold a wipe whose control is yet to finish.
        elif entry.line and not _matches(index, episode.key.control, episode):
            yield f"{entry.place}: {_describe(episode)} has no control. Add its control, or remove the row."


def _describe(e: Episode) -> str:
    arm = f"{e.arm} at {e.cut}%" if e.cut else e.arm
    return f"the {arm} of {e.memory!r} on {e.template!r}, seed {e.seed},"


def _refuse_unlike(runs: Sequence[tuple[Run, list[Episode]]]) -> None:
    """Runs that share a table must have put the same tasks to the agent in the same way."""
    seen: dict[tuple[str, ...], tuple[object, Path]] = {}
    for run, episodes in runs:
        study = run.manifest.study
        settings = {
            "the observation setting": study.observation,
            "the screenshots setting": study.screenshots,
            "the cap on steps": study.max_steps or "not set",
            **{f"the version of the prompt {name}": version for name, version in run.manifest.prompt_versions.items()},
            **{f"the version of the template {name}": version for name, version in run.manifest.task_versions.items()},
        }
        for group in sorted({(e.env, e.backbone, e.condition, e.progress or "") for e in episodes}):
            for name, value in settings.items():
                first, where = seen.setdefault((*group, name), (value, run.path))
                if first != value:
                    raise UsageError(
                        f"{where} and {run.path} cannot be pooled: {name} is {first} in one and {value} in the "
                        "other. Make a leaderboard for each, or run one of them again."
                    )


def _refuse_crowds(entries: Sequence[Entry]) -> None:
    formats: dict[tuple[str, ...], set[str]] = {}
    for entry in entries:
        e = entry.episode
        names = formats.setdefault((e.env, e.backbone, e.condition), set())
        names.add(e.memory)
        if len(names) > MOST_FORMATS:
            raise UsageError(
                f"{entry.place}: more than {MOST_FORMATS} formats share an environment and a backbone. "
                "Check that the memory column holds the name of the format."
            )
