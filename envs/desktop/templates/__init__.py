"""The bundled templates: those that use only files, and those that ask a service."""

from ..script import Script
from .files import OrderTotals, PauseBackup, RenameScans, ShredCodes
from .services import BookTrips, LicenceKeys, PettyCash, SendReminders

SCRIPTS: dict[str, Script] = {
    script.name: script
    for script in (
        OrderTotals(), RenameScans(), ShredCodes(), BookTrips(), SendReminders(), LicenceKeys(), PauseBackup(),
        PettyCash(),
    )
}  # fmt: skip
