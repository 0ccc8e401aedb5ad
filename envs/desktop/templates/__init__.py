"""The bundled templates: those that use only files, and those that ask a service."""

from ..template import DesktopTemplate
from .files import OrderTotals, PauseBackup, RenameScans, ShredCodes
from .services import BookTrips, LicenceKeys, PettyCash, SendReminders

TEMPLATES: dict[str, DesktopTemplate] = {
    template.name: template
    for template in (
        OrderTotals(), RenameScans(), ShredCodes(), BookTrips(), SendReminders(), LicenceKeys(), PauseBackup(),
        PettyCash(),
    )
}  # fmt: skip
