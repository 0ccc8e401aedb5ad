"""The templates. They are grouped into modules by how much the apps show of the work that has been done."""

from ..template import AppsTemplate
from .crossing import AttachReceipts, BookInvoices, ChaseDebts, ReconcileStatement
from .overwriting import ApplyCredits, RemovePrivate, SwapAmounts
from .refused import PageResponders, ReleasePayments
from .tracking import MergeDuplicates, TriageReports

_ALL = (
    ApplyCredits, RemovePrivate, SwapAmounts, BookInvoices, ReconcileStatement, ChaseDebts, AttachReceipts,
    TriageReports, MergeDuplicates, PageResponders, ReleasePayments,
)  # fmt: skip
TEMPLATES: dict[str, AppsTemplate] = {template.name: template() for template in _ALL}
