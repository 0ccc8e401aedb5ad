"""`resume check env web`. Unlike the general checks it takes no action, since they click at random on the site."""

from contextlib import closing
from itertools import zip_longest

from resume.core.action import quote
from resume.core.environment import Environment, Finding
from resume.errors import Broken, Halt, UsageError

from ..browser.volatile import texts_of


def accept(env: Environment) -> Finding:
    """Reset twice and compare. A reset raises if every check passes, so success also shows that doing nothing fails."""
    try:
        with closing(env):
            first, digest = env.reset(seed=0)[0], env.digest()
            second = env.reset(seed=0)[0]
            if env.digest() == digest:
                return Finding(env.template, True, "fails when nothing is done; resets alike")
            pairs = zip_longest(texts_of(first), texts_of(second), fillvalue="")
            changes = (f"{quote(a)} became {quote(b)}" for a, b in pairs if env.steady(a) != env.steady(b))
            change = next(changes, "a milestone or a control's state changed")
    except (Broken, Halt, UsageError) as problem:
        return Finding(env.template, False, str(problem))
    remedy = "Make the reset complete, add a pattern to 'volatile', or run with --fork rerun."
    return Finding(env.template, False, f"it starts differently after a second reset: {change}. {remedy}")
