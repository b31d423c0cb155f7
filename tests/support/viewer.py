"""Uses `unitrace view` and the page, over HTTP and in a browser."""

import http.client
import json
import re
import signal
from types import SimpleNamespace
from urllib.parse import parse_qsl, urlsplit

from harness import ROOT
from jobs import eventually
from selenium.webdriver import ActionChains, Keys
from selenium.webdriver.common.actions.action_builder import ActionBuilder
from selenium.webdriver.common.actions.pointer_input import PointerInput
from selenium.webdriver.common.by import By

MS = 1_000_000
RING_ARCHIVE = f"{ROOT}/benchmarks/programs/ring_archive.c"

# Scrolling and resizing tell the page only with the next frame.
UNTIL_IDLE = """
const done = arguments[0];
let calm = 0;
(function look() {
  calm = document.body.getAttribute("aria-busy") === "true" ? 0 : calm + 1;
  if (calm > 2) done();
  else requestAnimationFrame(look);
})();
"""

# Firefox's driver runs scripts where they cannot see the page's own variables.
AS_THE_PAGE = """
const [text, ...values] = arguments;
const script = document.createElement("script");
script.textContent = `window.inPage = function () { ${text} };`;
document.head.append(script);
script.remove();
return window.inPage(...values);
"""

PLACE_IN_WINDOW = """
const [id, ns, line] = arguments;
const { layout, scale, scrollTop } = app.timeline;
const [row, box] = [layout.byLocation.get(id), byId("lanes").getBoundingClientRect()];
const y = layout.topOf(row, line) + (line < 0 ? row.strip : layout.lineHeight) / 2;
return [box.left + scale.x(ns), box.top + y - scrollTop];
"""

COLOUR_AT = """
const [x, y] = arguments;
const box = byId("lanes").getBoundingClientRect();
const image = make("canvas", { width: 1, height: 1 }).getContext("2d");
const [left, top] = [box.left - x, box.top - y].map(Math.round);
image.drawImage(byId("lanes"), left, top, box.width, box.height);
const pixel = image.getImageData(0, 0, 1, 1).data;
const isNear = (colour) => channelsOf(colour).every((c, i) => Math.abs(c - pixel[i]) < 6);
const kind = palette.shades.some(isNear) ? 0 : palette.kinds.findIndex(isNear);
return [isNear(palette.cause) ? "cause" : KINDS[kind]?.title, pixel[3] > 200];
"""


class Server:
    def __init__(self, user, *arguments, **options):
        self.user = user
        self.process = user.start("unitrace", "view", *arguments, **options)
        self.address = self.process.stdout.readline().rstrip("\n")
        assert self.address, user.finish(self.process, None).stderr
        self.port, self.path = urlsplit(self.address).port, urlsplit(self.address).path

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.process.send_signal(signal.SIGTERM)
        self.result = self.user.finish(self.process)

    def request(self, path, body=None, **headers):
        connection = http.client.HTTPConnection("127.0.0.1", self.port, timeout=120)
        try:
            connection.request("GET" if body is None else "POST", path, body, headers)
            response = connection.getresponse()
            response.text = response.read().decode()
            return response
        finally:
            connection.close()

    def ask(self, name, start=0, end=0, **query):
        response = self.request(self.path + name, json.dumps({"from": start, "to": end, **query}))
        assert response.status == 200, response.text
        return json.loads(response.text)

    def data(self):
        return data_of(self.request(self.path).text)


def data_of(page):
    """What the command has put into a page."""
    data = json.loads(re.search(r'id="data">(.*?)</script>', page, re.S)[1])
    data["rows"] = [dict(zip(data["rowKeys"], row)) for row in data["rows"]]
    return data


def printed(user, anchor):
    """The calls, messages and metric values of each location, as otf2-print shows them.

    The archive's ticks must be nanoseconds, and its first event must be at 0.
    """
    locations, open_calls = {}, {}
    for line in user.run("otf2-print", anchor).stdout.splitlines():
        if not (found := re.match(r"([A-Z_]+) +(\d+) +(\d+) +(.*)", line)):
            continue
        kind, number, ns, rest = found[1], int(found[2]), int(found[3]), found[4]
        fresh = SimpleNamespace(calls=[], sends=[], receives=[], values=[])
        own, stack = locations.setdefault(number, fresh), open_calls.setdefault(number, [])
        if kind == "ENTER":
            name = re.match(r'Region: "(.*)" <', rest)[1]
            own.calls.append(SimpleNamespace(name=name, start=ns, depth=len(stack)))
            stack.append(own.calls[-1])
        elif kind == "LEAVE":
            stack.pop().end = ns
        elif kind in ("MPI_SEND", "MPI_RECV"):
            peer, tag, size = re.match(r"\w+: (\d+) .*Tag: (\d+), Length: (\d+)", rest).groups()
            end = SimpleNamespace(ns=ns, peer=int(peer), tag=int(tag), bytes=int(size))
            (own.sends if kind == "MPI_SEND" else own.receives).append(end)
        elif kind == "METRIC":
            for name, value in re.findall(r'\("(.*?)" <\d+>; \w+; (.*?)\)', rest):
                own.values.append(SimpleNamespace(name=name, ns=ns, value=float(value)))
    return locations


def seconds(ns):
    return f"{ns // 10**9}.{ns % 10**9:09} s"


class Page:
    """Each action returns when the page has caught up with it."""

    def __init__(self, browser, user, is_served, stack):
        self.browser, self.user, self.is_served, self.stack = browser, user, is_served, stack

    def open(self, *arguments, view=""):
        if self.is_served:
            self.server = self.stack.enter_context(Server(self.user, "--no-browser", *arguments))
            self.address = self.server.address
        else:
            self.user.run("unitrace", "report", *arguments, "-o", "page.html")
            self.file = self.user.directory / "page.html"
            self.address = self.file.as_uri()
        self.load(f"{self.address}#{view}")

    def load(self, address):
        self.browser.get("about:blank")
        self.browser.get(address)
        self.script("addEventListener('error', (event) => showProblem(event.message))")
        self.script("addEventListener('unhandledrejection', (e) => showProblem(`${e.reason}`))")

    def settle(self):
        self.browser.execute_async_script(UNTIL_IDLE)

    def run(self, text, *arguments):
        return self.browser.execute_script(AS_THE_PAGE, text, *arguments)

    def script(self, text, *arguments):
        result = self.run(text, *arguments)
        self.settle()
        return result

    def change(self, **view):
        """As if the address were edited."""
        self.script("changeView(arguments[0])", {k.rstrip("_"): v for k, v in view.items()})

    def view(self):
        """What the address holds, once it has followed."""
        eventually(lambda: self.run("return addressTimer === null"))
        return dict(parse_qsl(urlsplit(self.browser.current_url).fragment))

    def range(self):
        return tuple(self.run("return [view.from, view.to]"))

    def __getitem__(self, selector):
        return self.browser.find_element(By.CSS_SELECTOR, selector)

    def texts(self, selector):
        script = "return [...document.querySelectorAll(arguments[0])].map((one) => one.textContent)"
        return self.run(script, selector)

    def text(self, selector):
        return self.texts(selector)[0]

    def type(self, selector, *keys):
        self[selector].send_keys(*keys)
        self.settle()

    def press(self, label, within="*"):
        """As someone would who has no mouse."""
        scope = "" if within == "*" else f"//*[@id='{within}']"
        path = f"{scope}//button[normalize-space()='{label}' or @aria-label='{label}']"
        self.browser.find_element(By.XPATH, path).send_keys(Keys.ENTER)
        self.settle()

    def choose(self, selector, label):
        self[selector].find_element(By.XPATH, f"option[.='{label}']").click()
        self.settle()

    def place(self, location, ns, line=-1):
        """The point of the window at which that is drawn. Line -1 is the location's strip."""
        return [round(one) for one in self.run(PLACE_IN_WINDOW, location, ns, line)]

    def place_in(self, selector, x, y):
        """The point at those fractions of an element's width and height."""
        box = self.script("return arguments[0].getBoundingClientRect().toJSON()", self[selector])
        return [round(box["left"] + x * box["width"]), round(box["top"] + y * box["height"])]

    def colour(self, location, ns, line=-1):
        """The kind of time that the legend gives for the colour there, and whether it is strong."""
        return tuple(self.run(COLOUR_AT, *self.place(location, ns, line)))

    def stroke(self, *points, kind="mouse"):
        """Presses at the first point, and lets go at the last."""
        actions = ActionBuilder(self.browser, PointerInput(kind, kind), duration=0)
        actions.pointer_action.move_to_location(*points[0]).pointer_down()
        for point in points[1:]:
            actions.pointer_action.move_to_location(*point)
        actions.pointer_action.pointer_up()
        actions.perform()
        self.settle()

    def pinch(self, x, y, start, end):
        actions = ActionBuilder(self.browser, duration=0)
        for side in (-1, 1):
            finger = actions.add_pointer_input("touch", f"finger{side}")
            finger.create_pointer_move(0, x + side * start, y)
            finger.create_pointer_down(button=0)
            for distance in ((start + end) // 2, end):
                finger.create_pointer_move(30, x + side * distance, y)
            finger.create_pointer_up(0)
        actions.perform()
        self.settle()

    def wheel(self, x, y, across, along):
        actions = ActionChains(self.browser)
        actions.w3c_actions.wheel_action.scroll(x, y, across, along)
        actions.perform()
        self.settle()

    def facts(self):
        """What the selection says."""
        terms, values = self.texts("#selected dt"), self.texts("#selected dd")
        return {"Name": "".join(self.texts("#selected .picked-name")), **dict(zip(terms, values))}

    def names(self, panel="tree"):
        return self.texts(f"#{panel} .name")

    def column(self, title, panel="tree"):
        place = self.texts(f"#{panel} th").index(title) + 1
        return dict(zip(self.names(panel), self.texts(f"#{panel} td:nth-child({place})")))

    def rows(self):
        script = "return [...document.querySelectorAll('.row-name')].map((one) => one.title)"
        return self.run(script)

    def picture(self, canvas):
        return self.run("return arguments[0].toDataURL()", self[canvas])
