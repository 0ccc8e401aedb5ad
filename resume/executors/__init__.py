"""Where episodes run. The driver keeps the schedule, the money and the files, so executors agree."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Protocol

from resume import registry
from resume.job import Job
from resume.recorder import Journal
from resume.records import Episode
from resume.study import Study
from resume.worker import Worker


class Executor(Protocol):
    def run(self, job: Job, journal: Journal) -> Episode:
        """Run one episode to its end. The driver calls this from one thread for each episode under way."""


def workers_for(study: Study) -> int:
    """A scripted agent is bound by the processor; a model's episodes mostly wait."""
    scripted = all(map(registry.is_reference, study.backbones()))
    return study.workers or (min((os.cpu_count() or 1) + 1, 8) if scripted else 4)


@contextmanager
def start(study: Study) -> Iterator[Executor]:
    yield Worker(study)
