"""What a successor's note lacked when it was handed over, and how that was lost."""

from collections.abc import Iterator

from resume.auditing.fates import Lives
from resume.core.task import ROLES, Role
from resume.rundir.records import Episode
from resume.rundir.trace import Trace


def with_losses(episode: Episode, trace: Trace) -> Episode:
    """The episode with `kept_all`, and for a failure `lacked` and `losses`. The trace holds the task from its start."""
    found = set(_losses(trace))
    losses = sorted((each for each in found if each[1] != "unjudged"), key=lambda each: (ROLES.index(each[0]), each[1]))
    if found and not losses:
        return episode
    columns = {
        "lacked": " ".join(dict.fromkeys(role for role, _ in losses)),
        "losses": " ".join(f"{role}:{cause}" for role, cause in losses),
    }
    return episode.model_copy(update={"kept_all": not losses, **({} if episode.success else columns)})


def _losses(trace: Trace) -> Iterator[tuple[Role, str]]:
    """The role and the cause for each fact that was not kept at some wipe."""
    wipes, moments = {wipe.after_step: wipe for wipe in trace.wipes}, trace.moments()
    lives = Lives(trace, look_back=2 * len(moments))
    removed: set[tuple[str, str]] = set()
    for step, moment in enumerate(moments[: max(wipes, default=-1) + 1]):
        if step not in wipes:
            lives.skip(moment)
            continue
        written = lives.after(moment)
        handed_over = lives.read(wipes[step].shown, [each.fact for each in written])
        for (_, fact, fate, _, evicted), reading in zip(written, handed_over, strict=True):
            if reading == "unjudged":
                yield fact.role, reading
            elif reading != "kept":
                # The agent's own note had the fact, so the arm took it. That is still the cause at a later wipe.
                if fate in ("kept", "unjudged"):
                    removed.add((fact.name, fact.value))
                yield fact.role, "removed" if (fact.name, fact.value) in removed else "evicted" if evicted else fate
