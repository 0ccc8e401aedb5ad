"""Under `reference`, a format that has room for text resumes tasks that need any of the four roles."""

import pytest
from support import paper

TASKS = [
    "declined-cards", "find-supplier", "pass-the-pager", "postage-meter", "pay-in-parts", "rotate-desks",
    "chain-of-references", "ledger-currency", "mail-relay", "onboard-starter", "one-time-code", "pay-invoices",
    "restore-setting",
]  # fmt: skip


@pytest.mark.slow
@pytest.mark.parametrize("memory", ["tsr", "mga"])
def test_a_format_with_no_field_for_some_role_still_resumes(run, memory):
    result = run(
        env=paper.SPEC, tasks=TASKS, memory=memory, cuts=50, observation="elements", screenshots=False, workers=1
    )
    resumed = [e.template for e in result.episodes if e.arm == "wipe" and e.reached and e.success]
    assert sorted(resumed) == sorted(TASKS)
