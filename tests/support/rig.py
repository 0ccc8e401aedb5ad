"""The toy suite on devices that notice being shared, and that hang or die as a JSON `task_file` says."""

import fcntl
import json
import threading
from pathlib import Path

from support.toy import Toy, ToyEnv

from resume.errors import Broken

SPEC = f"{__file__}:Rig"


def settings(folder, **more):
    """Write a task file. `folder/uses` will get a line for each episode: its device, or `shared`."""
    (folder / "rig.json").write_text(json.dumps({"folder": str(folder), "devices": ["toy-1", "toy-2"]} | more))
    return folder / "rig.json"


class RigEnv(ToyEnv):
    def __init__(self, template, device, settings):
        super().__init__(template)
        self.device, self.settings, self.folder = device, settings, Path(settings["folder"])
        self.lock = (self.folder / device).open("w")
        try:
            fcntl.flock(self.lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            device = "shared"
        with (self.folder / "uses").open("a") as uses:
            print(device, file=uses)

    def act(self, action):
        if self.device == self.settings.get("dead"):
            raise Broken(f"{self.device} is offline")
        if self.device == self.settings.get("hangs") and self.steps == 3 and not (self.folder / "hung").exists():
            (self.folder / "hung").touch()
            threading.Event().wait()
        return super().act(action)

    def close(self):
        self.lock.close()


class Rig(Toy):
    """A toy on devices."""

    accepts = ("task_file",)

    def __init__(self, options=None):
        super().__init__(options)
        self.settings = json.loads(Path(self.options["task_file"]).read_text())

    def devices(self):
        return self.settings["devices"]

    def make(self, template, device=None):
        return RigEnv(template, device, self.settings)
