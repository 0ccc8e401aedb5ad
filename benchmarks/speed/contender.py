"""One contender on MiniWoB++'s click-checkboxes, in a process of its own.

    python contender.py NAME CHROMIUM PAGES_URL

Each line of input is a seed and a number of clicks. The reply is a line of JSON: the seconds that the reset and
each click took. Imports are local, because BrowserGym's environment has none of ours.
"""

import json
import os
import sys
import time

TASK = "click-checkboxes"
CHECKED = "document.querySelectorAll('input:checked').length"
FLAGS = [
    "--disable-gpu", "--disable-quic", "--no-first-run", "--disable-background-networking",
    "--disable-component-update", "--disable-sync",
    # Whatever a page asks for, only loopback answers.
    "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
]  # fmt: skip
LIST = """[...document.querySelectorAll('#query, label, input, button')].map((node) => ({
  tag: node.tagName, name: node.innerText, checked: node.checked, box: node.getBoundingClientRect().toJSON(),
}))"""


class Ours:
    def __init__(self, screenshots):
        from resume.envs.miniwob.suite import MiniWob

        self.env = MiniWob().make(TASK)
        self.env.screenshots = screenshots

    def reset(self, seed):
        self.env.reset(seed=seed)

    def click(self):
        from resume.core.action import Action

        roles = [element.role for element in self.env.screen.elements]
        self.env.step(Action(type="click", element=roles.index("checkbox")))

    def checked(self):
        return self.env.evaluate(CHECKED)


class Raw:
    """Playwright as its manual shows it, with a picture of the same size as ours."""

    def __init__(self, chromium, url):
        from playwright.sync_api import sync_playwright

        self.browser = sync_playwright().start().chromium.launch(executable_path=chromium, args=FLAGS)
        self.url, self.page = f"{url}{TASK}.html", None

    def reset(self, seed):
        if self.page:
            self.page.close()
        self.page = self.browser.new_page(viewport={"width": 160, "height": 210}, device_scale_factor=3)
        self.page.goto(self.url)
        self.page.evaluate(f"Math.seedrandom({seed}); core.EPISODE_MAX_TIME = 1e6; core.startEpisodeReal()")
        self.observe()

    def click(self):
        self.page.locator("input[type=checkbox]").first.click()
        self.observe()

    def observe(self):
        return self.page.screenshot(), self.page.evaluate(LIST)

    def checked(self):
        return self.page.evaluate(CHECKED)


class Gym:
    def __init__(self, chromium, url, **delays):
        import browsergym.miniwob  # noqa: F401 (registers the tasks)
        import gymnasium
        from playwright.sync_api import BrowserType

        # Its chat window is a second browser, which no option of its own reaches.
        launch = BrowserType.launch
        BrowserType.launch = lambda browser, **options: launch(
            browser, **options | {"executable_path": chromium, "args": [*(options.get("args") or ()), *FLAGS]}
        )
        os.environ["MINIWOB_URL"] = url
        self.env = gymnasium.make(f"browsergym/miniwob.{TASK}", disable_env_checker=True, **delays).unwrapped

    def reset(self, seed):
        self.seen, _ = self.env.reset(seed=seed)

    def click(self):
        nodes = self.seen["axtree_object"]["nodes"]
        box = next(node for node in nodes if node.get("role", {}).get("value") == "checkbox")
        self.seen, *_ = self.env.step(f"click({box['browsergym_id']!r})")

    def checked(self):
        return self.env.page.evaluate(CHECKED)


def timed(work, *arguments):
    start = time.perf_counter()
    work(*arguments)
    return time.perf_counter() - start


def main(name, chromium, url):
    contender = {
        "live": lambda: Ours(screenshots=True),
        "replay": lambda: Ours(screenshots=False),
        "raw": lambda: Raw(chromium, url),
        "gym": lambda: Gym(chromium, url),
        "gym-no-delays": lambda: Gym(chromium, url, slow_mo=0, pre_observation_delay=0),
    }[name]()
    for line in sys.stdin:
        seed, clicks = map(int, line.split())
        seconds = {"reset": [timed(contender.reset, seed)], "step": []}
        for number in range(1, clicks + 1):
            seconds["step"].append(timed(contender.click))
            if contender.checked() != number % 2:
                sys.exit(f"Click {number} of {name} did not toggle the box.")
        print(json.dumps(seconds), flush=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
