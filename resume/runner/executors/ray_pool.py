"""`--executor ray`: long-lived actors, each with one browser and several episodes, or with one device."""

import itertools
import threading
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

import ray
from ray.exceptions import RayError

from resume.episode.job import Job
from resume.errors import Broken, Halt, UsageError
from resume.rundir.recorder import Journal
from resume.rundir.records import Episode
from resume.runner.executors.remote import Kit, Message, RemoteWorker, Request, portable

START_SECONDS = 300.0
STOP_SECONDS = 10.0
STARTS = 3
"""How many times we try to start one actor."""

# Ray neither restarts nor retries. A retried task would hide spending from the driver, and the pool has to
# replace a hung actor by itself anyway. Half a processor each leaves room for every actor's replacement.
_Remote = ray.remote(max_restarts=0, max_task_retries=0)(RemoteWorker)
_BROWSER = {"num_cpus": 0.5, "scheduling_strategy": "SPREAD"}


@dataclass(eq=False)
class _Actor:
    handle: Any
    device: str | None
    ready: bool = False
    retired: bool = False
    """A retired actor takes no more episodes, and is killed once its last one has ended."""
    episodes: set[Journal] = field(default_factory=set)


class Pool:
    def __init__(self, kit: Kit, workers: int) -> None:
        self._kit, self._workers = kit, workers
        self._actors: list[_Actor] = []
        self._changed = threading.Condition()
        self._refusal: Exception | None = None
        """Once this is set, no episode may start, and this error says why."""
        self._closed = False
        self._callers = 0
        self._tickets = itertools.count()

    def open(self, devices: Sequence[str | None]) -> None:
        """Start one actor for each entry. Returns when the first is ready; the others join when they are ready."""
        if missing := [device for device in devices if device and device not in ray.cluster_resources()]:
            raise UsageError(
                f"No node of the Ray cluster has {missing[0]}. Declare it on the machine that runs it: "
                f"""ray start --address=HOST:PORT --resources='{{"{missing[0]}": 1}}'"""
            )
        with self._changed:
            for device in devices:
                self._add(device)
            if not self._changed.wait_for(lambda: self._refusal or any(a.ready for a in self._actors), START_SECONDS):
                raise UsageError(_no_actor())
            if self._refusal:
                raise self._refusal

    def run(self, job: Job, journal: Journal) -> Episode:
        actor, ticket = self._find(job.device, journal), next(self._tickets)
        try:
            message = self._call(actor, "start", ticket, job)
            while isinstance(message, Request):
                message = self._call(actor, "answer", ticket, _serve(message, journal))
        except RayError as error:
            with self._changed:
                self._retire(actor)
            raise Broken(f"Its Ray worker was lost ({type(error).__name__}).") from None
        finally:
            self._release(actor, journal)
        if isinstance(message, Exception):
            raise message
        return message

    def abandon(self, journal: Journal) -> None:
        """A hung episode can only be stopped by killing its actor, which waits until its other episodes finish."""
        with self._changed:
            for actor in [actor for actor in self._actors if journal in actor.episodes]:
                self._retire(actor)
                self._release(actor, journal)

    def close(self) -> None:
        with self._changed:
            self._closed, self._refusal = True, Halt("The run has ended.")
            self._changed.notify_all()
            actors, self._actors = self._actors, []
        # An actor that leaves by itself closes its browser and removes the browser's files.
        leaving = [actor.handle.__ray_terminate__.remote() for actor in actors if actor.ready and not actor.episodes]
        ray.wait(leaving, num_returns=len(leaving), timeout=STOP_SECONDS)
        for actor in actors:
            ray.kill(actor.handle)
        with self._changed:  # a thread that is inside Ray when it shuts down can crash the process
            self._changed.wait_for(lambda: not self._callers, STOP_SECONDS)

    def _find(self, device: str | None, journal: Journal) -> _Actor:
        """A live actor for the episode. One that died while idle is replaced, without using up an attempt."""
        while True:
            actor = self._assign(device, journal)
            try:
                self._call(actor, "__ray_ready__")
            except RayError:
                with self._changed:
                    if journal not in actor.episodes:
                        raise Halt("This attempt was abandoned.") from None
                    self.abandon(journal)
            else:
                return actor

    def _assign(self, device: str | None, journal: Journal) -> _Actor:
        def usable() -> list[_Actor]:
            ready = (actor for actor in self._actors if actor.device == device and actor.ready and not actor.retired)
            return [actor for actor in ready if not (device and actor.episodes)]

        with self._changed:
            if device and not (self._refusal or usable() or device in ray.cluster_resources()):
                raise Broken(f"The Ray node that had {device} is gone.")
            if not self._changed.wait_for(lambda: self._refusal or usable(), START_SECONDS):
                raise (Broken if device else Halt)(_no_actor())
            if self._refusal:
                raise portable(self._refusal)
            actor = min(usable(), key=lambda actor: len(actor.episodes))
            actor.episodes.add(journal)
            return actor

    def _release(self, actor: _Actor, journal: Journal | None) -> None:
        with self._changed:
            actor.episodes -= {journal}
            if actor.retired and not actor.episodes and actor in self._actors:
                self._actors.remove(actor)
                ray.kill(actor.handle)
            self._changed.notify_all()

    def _retire(self, actor: _Actor, tries: int = 0) -> None:
        if not actor.retired:
            actor.retired = True
            self._add(actor.device, tries)

    def _add(self, device: str | None, tries: int = 0) -> None:
        if self._refusal:
            return
        needs = {"num_cpus": 0, "resources": {device: 1}} if device else _BROWSER
        actor = _Actor(_Remote.options(max_concurrency=self._workers + 1, **needs).remote(), device)
        self._actors.append(actor)
        threading.Thread(target=self._prepare, args=(actor, tries + 1), name="ray-actor", daemon=True).start()

    def _prepare(self, actor: _Actor, tries: int) -> None:
        try:
            problem: Message | None = self._call(actor, "prepare", self._kit, actor.device)
        except Halt:
            return
        except RayError as error:
            last = str(error).strip().splitlines()[-1][:300]
            problem = UsageError(f"A Ray worker does not start ({last}). Is resume-testbed installed on every node?")
            if tries < STARTS:
                with self._changed:
                    self._retire(actor, tries)
                    self._release(actor, None)
                return
        with self._changed:
            if isinstance(problem, Exception):
                self._refusal = self._refusal or problem
            actor.ready = problem is None
            self._changed.notify_all()

    def _call(self, actor: _Actor, method: str, *arguments: Any) -> Message:
        with self._changed:
            if self._closed:
                raise Halt("The run has ended.")
            self._callers += 1
        try:
            message: Message = ray.get(getattr(actor.handle, method).remote(*arguments))
            return message
        finally:
            with self._changed:
                self._callers -= 1
                if self._closed:
                    self._changed.notify_all()


def capacity() -> tuple[int, int]:
    """How many of the cluster's nodes have processors, and how many processors it has in all."""
    cpus = [node["Resources"].get("CPU", 0) for node in ray.nodes() if node["Alive"]]  # type: ignore[no-untyped-call]
    return sum(map(bool, cpus)), int(sum(cpus))


def _serve(request: Request, journal: Journal) -> Exception | None:
    try:
        getattr(journal, request.method)(*request.arguments)
    except Exception as error:  # the error goes back to the episode, which must close its environment
        return portable(error)
    return None


def _no_actor() -> str:
    return f"No Ray worker was ready within {START_SECONDS:.0f} seconds. `ray status` shows what the cluster lacks."
