"""One episode of the experiment: act, pull the plug at the cut, and see whether a successor finishes."""

from collections.abc import Callable
from typing import Any

from resume.agents.builtin import Agent, ModelScribe, NoteSize
from resume.agents.calls import Caller, Model
from resume.core.environment import Environment
from resume.core.memory import Step, Turn
from resume.core.view import View
from resume.episode.cuts import Cuts
from resume.episode.fork import restore, target_of
from resume.episode.handover import Handover, hand_over
from resume.episode.job import Job, Prefix
from resume.episode.outcome import summarise
from resume.errors import ContextFull, Senseless
from resume.plugins import registry
from resume.rundir.recorder import Journal, Recorder
from resume.rundir.records import Ending, Episode
from resume.rundir.trace import Begin, End, Moment, Taken, Trace, Wiped


def run_episode(job: Job, env: Environment, models: Callable[[str], Model], journal: Journal) -> Episode:
    """A control runs to its end. Any other arm starts from the control's cut, or from the start if rerun.

    `models` makes a new instance of the backbone that it is asked for.
    """
    episode = _Episode(job, env, models, journal)
    agent = None
    if job.prefix:
        episode.fork(job.prefix)
    else:
        agent = episode.begin()
    cuts = Cuts(env.task, job.study.progress or "steps", job.key.cut or 0, job.condition)
    handed: tuple[Handover, NoteSize] | None = None
    while episode.past.end is None:
        if agent is None or (job.key.arm != "control" and cuts.due(episode.past.moments())):
            agent, handover = episode.wipe()
            handed = handed or (handover, episode.note_size(agent))
        episode.step(agent)
        episode.caller.health.check(ended=episode.past.end is not None)
    assert agent
    first, size = handed or (None, episode.note_size(agent))
    return summarise(job, episode.past, episode.recorder.trace, first, size)


class _Episode:
    def __init__(self, job: Job, env: Environment, models: Callable[[str], Model], journal: Journal) -> None:
        self.job, self.env, self.models = job, env, models
        self.recorder = Recorder(journal, job.earlier, job.prefix.images if job.prefix else {})
        self.caller = Caller(self.recorder, env.exact_digest)
        self.past = Trace(texts=dict(job.prefix.trace.texts) if job.prefix else {})
        """The task from its start, whichever trace its steps are stored in."""
        env.screenshots, env.max_steps, env.pulse = job.study.screenshots, job.study.max_steps, self.recorder.pulse

    def begin(self) -> Agent:
        self.env.reset(seed=self.job.key.seed)
        agent = self._new_agent(self.job.key.backbone)
        # A shared prefix: what another backbone writes must not steer the script, or formats would part ways.
        condition = self.job.condition
        shared = condition.scribe and condition.context == "history" and registry.is_reference(self.job.key.backbone)
        agent.reads_note = not shared
        agent.start()
        self._record(Begin(task=self.env.task, start=self._moment(agent), calls=self.caller.take_keys()))
        return agent

    def fork(self, prefix: Prefix) -> None:
        begin = prefix.trace.begin
        assert begin
        restore(self.env, self.job.key.seed, prefix.trace)
        self._record(Begin(task=begin.task, start=begin.start, parent=prefix.name))
        self.past.steps += prefix.trace.steps
        self.caller.tokens = prefix.trace.steps[-1].after.tokens

    def wipe(self) -> tuple[Agent, Handover]:
        """The environment is not touched: only the agent is replaced."""
        successor = self._new_agent(self.job.condition.successor or self.job.key.backbone)
        handover = hand_over(self.job.key, successor.memory, self.past, self.recorder.images)
        successor.note, successor.turns, successor.padding = handover.note, handover.turns, handover.padding
        if self.job.condition.successor:
            successor.turns = [_retold(turn, successor.scribe.view) for turn in handover.turns]
        self._record(Wiped(after_step=len(self.past.steps), note=self.recorder.keep(handover.note)))
        return successor, handover

    def step(self, agent: Agent) -> None:
        env, before = self.env, self.env.screen
        try:
            thought, action, problem = agent.decide(before)
        except ContextFull:
            if not self.past.steps:
                raise Senseless(
                    f"The context window of {agent.actor.name} cannot hold even the first prompt."
                ) from None
            self._record(End(ending="context_full", verdict=env.verify()))
            return
        after, _, terminated, truncated, info = env.step(action)
        error = problem or info["error"]
        if not (terminated or truncated):
            instruction = env.task.instruction
            agent.remember(
                Step(instruction=instruction, before=before, thought=thought, action=action, after=after, error=error)
            )
        self._record(
            Taken(
                number=env.steps, thought=thought, action=action, description=action.describe(before),
                target=target_of(action, before), error=error, after=self._moment(agent), calls=self.caller.take_keys(),
            )
        )  # fmt: skip
        if terminated or truncated:
            ending: Ending = "out_of_steps" if truncated else "done" if action.type == "done" else "gave_up"
            self._record(End(ending=ending, verdict=info["verdict"]))

    def note_size(self, agent: Agent) -> NoteSize:
        return agent.note_size(evicted_so_far=sum(moment.evicted for moment in self.past.moments()))

    def _new_agent(self, backbone: str) -> Agent:
        """It shares no format and no backbone instance with an earlier agent, so neither can carry state over."""
        study, condition = self.job.study, self.job.condition
        memory, actor = registry.make_memory(study.spec(self.job.key.memory)), self.models(backbone)
        writer = self.models(condition.scribe) if condition.scribe else actor
        view = View(study.observation, actor.backbone.frame)
        scribe = ModelScribe(writer, self.caller, self.env.task.instruction, view, condition.note_budget)
        return Agent(memory, actor, scribe, self.env.actions, self.env.guide, condition, memory.note())

    def _moment(self, agent: Agent) -> Moment:
        env, keep = self.env, self.recorder.keep
        moment = Moment(
            screen=keep(env.screen), note=keep(agent.note), digest=env.digest(),
            milestones=env.milestones_held(), history_chars=agent.history_chars(), tokens=self.caller.tokens,
            evicted=agent.evicted_chars(), uncut_note=keep(agent.uncut_note) if agent.uncut_note else None,
        )  # fmt: skip
        agent.uncut_note = None
        return moment

    def _record(self, event: Begin | Taken | Wiped | End) -> None:
        self.recorder.write(event)
        self.past.texts |= self.recorder.trace.texts
        self.past.add(event)


def _retold(turn: Turn[Any], view: View) -> Turn[Any]:
    step = turn.step
    return Turn(turn.note, step.model_copy(update={"action": view.retell(step.action, step.before)}))
