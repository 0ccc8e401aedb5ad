"""The templates, by what the apps show of the work done."""

from ..template import AppsTemplate
from .crossing import AttachReceipts, BookInvoices, ChaseDebts, ReconcileStatement
from .overwriting import ApplyCredits, RemovePrivate, SwapAmounts
from .tracking import MergeDuplicates, TriageReports

_ALL = (
    ApplyCredits, RemovePrivate, SwapAmounts, BookInvoices, ReconcileStatement, ChaseDebts, AttachReceipts,
    TriageReports, MergeDuplicates,
)  # fmt: skip
TEMPLATES: dict[str, AppsTemplate] = {template.name: template() for template in _ALL}
