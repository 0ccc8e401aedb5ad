"""Episodes, with what must be known to read them: which outcome counts, and what is missing from them."""

from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

from resume.analysis.leaderboard import Row, leaderboard
from resume.analysis.pairs import MEASURES
from resume.analysis.tables import plural
from resume.errors import unknown
from resume.records import Episode, Key, Outcome
from resume.store import Run
from resume.study import Published


@dataclass(frozen=True)
class Dataset:
    episodes: Sequence[Episode]
    outcome: Outcome = "success"
    unfinished: Collection[Key] = ()
    """Episodes that were planned, and have no record."""
    published: Sequence[Published] = ()

    @classmethod
    def of(cls, run: Run) -> "Dataset":
        episodes, study = run.episodes(), run.manifest.study
        return cls(episodes, study.outcome, run.unfinished(episodes), study.published)

    def on(self, outcome: Outcome | None) -> "Dataset":
        """The same episodes on another outcome, if one is given."""
        if outcome is None:
            return self
        if outcome not in MEASURES:
            raise unknown("outcome", str(outcome), MEASURES)
        return replace(self, outcome=outcome)

    @cached_property
    def rows(self) -> list[Row]:
        return leaderboard(self.episodes, self.outcome, self.unfinished)

    @cached_property
    def caveats(self) -> list[str]:
        """What every table and figure of these episodes must say."""
        said = []
        if self.unfinished:
            done, planned = len(self.episodes), len(self.episodes) + len(self.unfinished)
            said.append(
                f"Incomplete run: {done:,} of {plural(planned, 'planned episode')} finished. "
                "It stopped early or is still going, so these numbers will change."
            )
        faults = Counter(episode.memory for episode in self.episodes if episode.broken_by_format)
        return said + [
            f"The format {memory} raised an exception in {plural(count, 'episode')}. Its numbers leave out what its "
            "own code broke, which may flatter it."
            for memory, count in sorted(faults.items())
        ]
