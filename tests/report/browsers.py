"""One small way to work a page in Chromium and in Firefox, with a real mouse and keyboard.

Playwright drives Chromium. It cannot drive a stock Firefox, which is therefore spoken to in WebDriver BiDi. Both are
started so that they reach for nothing on the network.
"""

import base64
import itertools
import json
import subprocess
from contextlib import closing, contextmanager

import websocket
from playwright.sync_api import sync_playwright

HEIGHT = 800
CHROMIUM_FLAGS = ["--disable-background-networking", "--disable-component-update", "--disable-sync", "--disable-quic"]
FIREFOX_PREFERENCES = {
    "network.dns.disabled": True,
    "network.captive-portal-service.enabled": False,
    "network.connectivity-service.enabled": False,
    "app.update.enabled": False,
    "app.normandy.enabled": False,
    "extensions.update.enabled": False,
    "toolkit.telemetry.enabled": False,
    "datareporting.healthreport.uploadEnabled": False,
    "datareporting.policy.dataSubmissionEnabled": False,
}
WEBDRIVER_KEYS = {
    "Tab": "\ue004",
    "Enter": "\ue007",
    "Escape": "\ue00c",
    "End": "\ue010",
    "Home": "\ue011",
    "ArrowLeft": "\ue012",
    "ArrowRight": "\ue014",
}


class Tab:
    """What the tests do to a page. `noise` gathers its console messages, errors and requests."""

    def open(self, path, width=1280):
        self.noise, self.url = [], path.as_uri()
        self.resize(width)
        self.navigate(self.url)

    def heard_request(self, url):
        if url != self.url and not url.startswith("data:"):
            self.noise.append(url)

    def texts(self, selector):
        """Return the words of each match that can be seen."""
        return self.run(
            """selector => [...document.querySelectorAll(selector)]
                .filter(each => each.checkVisibility() && getComputedStyle(each).display !== "none")
                .map(each => (each.innerText ?? each.textContent).replace(/\\s+/g, " ").trim())""",
            selector,
        )

    def point_at(self, selector, across=0.5):
        self.move_mouse(
            *self.run(
                """([selector, across]) => {
                    const target = document.querySelector(selector);
                    target.scrollIntoView({block: "center"});
                    const box = target.getBoundingClientRect();
                    return [Math.round(box.left + across * box.width), Math.round(box.top + box.height / 2)];
                }""",
                [selector, across],
            )
        )

    def click(self, selector, across=0.5):
        self.point_at(selector, across)
        self.click_mouse()

    def focus(self, selector):
        self.run("selector => document.querySelector(selector).focus()", selector)


class ChromiumTab(Tab):
    def __init__(self, page):
        self.page = page
        page.on("console", lambda message: self.noise.append(message.text))
        page.on("pageerror", lambda error: self.noise.append(error))
        page.on("request", lambda request: self.heard_request(request.url))

    def navigate(self, url):
        self.page.goto(url)

    def resize(self, width):
        self.page.set_viewport_size({"width": width, "height": HEIGHT})

    def run(self, function, argument=None):
        return self.page.evaluate(function, argument)

    def move_mouse(self, x, y):
        self.page.mouse.move(x, y)

    def click_mouse(self):
        self.page.mouse.down()
        self.page.mouse.up()

    def press(self, *keys):
        for key in keys:
            self.page.keyboard.press(key)

    def pdf(self):
        return self.page.pdf(format="A4")


class FirefoxTab(Tab):
    def __init__(self, socket):
        self.socket, self.numbers, self.noise, self.url = socket, itertools.count(), [], None
        self.send("session.new", capabilities={})
        self.context = self.send("browsingContext.create", type="tab")["context"]
        self.send("session.subscribe", events=["log.entryAdded", "network.beforeRequestSent"], contexts=[self.context])

    def send(self, method, **params):
        number = next(self.numbers)
        self.socket.send(json.dumps({"id": number, "method": method, "params": params}))
        while (message := json.loads(self.socket.recv())).get("id") != number:
            if message["method"] == "log.entryAdded":
                self.noise.append(message["params"]["text"])
            else:
                self.heard_request(message["params"]["request"]["url"])
        assert message["type"] == "success", message
        return message["result"]

    def navigate(self, url):
        self.send("browsingContext.navigate", context=self.context, url=url, wait="complete")

    def resize(self, width):
        self.send("browsingContext.setViewport", context=self.context, viewport={"width": width, "height": HEIGHT})

    def run(self, function, argument=None):
        call = f"Promise.resolve(({function})({json.dumps(argument)})).then(value => JSON.stringify(value ?? null))"
        answer = self.send("script.evaluate", expression=call, target={"context": self.context}, awaitPromise=True)
        assert answer["type"] == "success", answer
        return json.loads(answer["result"]["value"])

    def act(self, device, *actions):
        self.send(
            "input.performActions", context=self.context, actions=[{"type": device, "id": device, "actions": actions}]
        )

    def move_mouse(self, x, y):
        self.act("pointer", {"type": "pointerMove", "x": x, "y": y})

    def click_mouse(self):
        self.act("pointer", {"type": "pointerDown", "button": 0}, {"type": "pointerUp", "button": 0})

    def press(self, *keys):
        strokes = itertools.product(keys, ("keyDown", "keyUp"))
        self.act("key", *({"type": stroke, "value": WEBDRIVER_KEYS.get(key, key)} for key, stroke in strokes))

    def pdf(self):
        sheet = {"width": 21, "height": 29.7}
        return base64.b64decode(self.send("browsingContext.print", context=self.context, page=sheet)["data"])


@contextmanager
def chromium(program):
    with sync_playwright() as playwright:
        yield ChromiumTab(
            playwright.chromium.launch(executable_path=program, args=CHROMIUM_FLAGS).new_context().new_page()
        )


@contextmanager
def firefox(program, profile):
    lines = [f"user_pref({json.dumps(name)}, {json.dumps(value)});" for name, value in FIREFOX_PREFERENCES.items()]
    (profile / "user.js").write_text("\n".join(lines))
    command = [program, "--headless", "--no-remote", "--profile", profile, "--remote-debugging-port=0"]
    with (
        (profile / "log").open("w") as log,
        subprocess.Popen(command, stdout=log, stderr=subprocess.PIPE, text=True) as process,
    ):
        try:
            address = next(line.split()[-1] for line in process.stderr if "WebDriver BiDi listening" in line)
            with closing(
                websocket.create_connection(
                    f"{address}/session", timeout=120, suppress_origin=True, http_no_proxy=["*"]
                )
            ) as socket:
                yield FirefoxTab(socket)
        finally:
            process.terminate()
