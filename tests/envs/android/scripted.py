"""A backbone for the toy phone: a function of the instruction and the current screen."""

import json
import re

from resume.backbone import Backbone, Completion
from resume.core.view import read_screens
from resume.prompts import read_instruction


class Scripted(Backbone):
    def complete(self, prompt, schema):
        action = decide(read_instruction(prompt.text), read_screens(prompt.text)[-1], prompt.text)
        return Completion(text=json.dumps({"thought": "Next.", "action": action}))


def decide(goal, screen, prompt):
    index = {element.name: i for i, element in enumerate(screen.elements)}
    if message := re.search(r"to (\S+) with message: (.*)", goal):
        return send(screen, index, dict(zip(("To", "Message"), message.groups(), strict=True)))
    if "Wi-Fi" not in index:
        # Only ever from the home screen, so a successor that starts in Settings never answers.
        if goal.endswith("?") and "Lunch" not in prompt:
            return {"type": "answer", "text": "Lunch"}
        return {"type": "open_app", "text": "Settings"}
    for name, wrong in (("Wi-Fi", "checked"), ("Bluetooth", "unchecked")):
        if wrong in screen.elements[index[name]].states:
            return {"type": "click", "element": index[name]}
    return {"type": "done"}


def send(screen, index, fields):
    if "1 sent" in index:
        return {"type": "done"}
    if "New conversation" in index:
        return {"type": "click", "element": index["New conversation"]}
    if "Send" not in index:
        return {"type": "open_app", "text": "Simple SMS Messenger"}
    for name, text in fields.items():
        if not screen.elements[index[name]].value:
            return {"type": "type", "element": index[name], "text": text}
    return {"type": "click", "element": index["Send"]}
