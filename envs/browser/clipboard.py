"""One episode's clipboard, which page/clipboard.js reads and writes in place of the browser's."""

import asyncio
import json
from typing import Any

from playwright.async_api import CDPSession

_REPORT = "__resumeCopied"


class Clipboard:
    def __init__(self) -> None:
        self.content: dict[str, str] = {}
        """The clipboard's data for each MIME type, such as `text/plain`."""
        self._scripts: dict[CDPSession, str] = {}
        """For each tab, the script that hands the content to its documents."""
        self._informed: set[CDPSession] = set()

    async def watch(self, tab: CDPSession) -> None:
        """Start listening for whatever this tab's documents copy."""
        tab.on("Runtime.bindingCalled", self._on_copy)
        await asyncio.gather(tab.send("Runtime.enable"), tab.send("Runtime.addBinding", {"name": _REPORT}))

    async def offer(self, tab: CDPSession) -> None:
        """Give the content to every document of this tab, and to those that it loads later."""
        if not self.content or tab in self._informed:
            return
        self._informed.add(tab)
        if tab in self._scripts:
            await tab.send("Page.removeScriptToEvaluateOnNewDocument", {"identifier": self._scripts.pop(tab)})
        source = f'window[Symbol.for("resume.clipboard")] = {json.dumps(self.content)}'
        added = await tab.send("Page.addScriptToEvaluateOnNewDocument", {"source": source, "runImmediately": True})
        self._scripts[tab] = added["identifier"]

    def _on_copy(self, event: dict[str, Any]) -> None:
        if event["name"] == _REPORT:
            self.content = json.loads(event["payload"])
            self._informed.clear()
