"use strict";
// What has been picked, in full. The view's `pick` names it by its kind and some numbers, such as
// "call:LOCATION:TIME:DEPTH". Without a depth, that is the innermost call at the time.

const selection = {}; // has a `call` with its `location`, a `message` or a `reading`; and a `row`
const selectionListeners = [];
const onSelection = (listener) => selectionListeners.push(listener);

const callKey = (...numbers) => `call:${numbers.join(":")}`;
const rowKey = (row) => `path:${row.id}`;
const link = (text, onclick) => button(text, onclick, { className: "link" });
const actions = (...buttons) => make("div", { className: "tools" }, ...buttons);
const subheading = (text) => make("h3", {}, text);
const exactDuration = (ns) =>
  Math.abs(ns) < 1000 ? `${ns} ns` : `${duration(ns)} (${exact(ns)} ns)`;

async function describeSource(place) {
  const answer = (place ?? null) === null ? null : await source.sourceLines(place);
  if (!answer) return [];
  const { file, line, first, lines, problem, isNewer } = answer;
  const note = (text) => make("p", { className: "note" }, text);
  if (problem) return [note(`Cannot show ${file}: ${problem}.`)];
  if (line >= first + lines.length) return [note(`${file} has no line ${line} now.`)];
  const indent = Math.min(...lines.filter((text) => text.trim()).map((text) => text.search(/\S/)));
  const lineOf = (text, i) =>
    make(
      "div",
      { className: first + i === line ? "picked-line" : "" },
      make("span", {}, `${first + i}`),
      text.slice(indent),
    );
  return [
    make("h3", { title: file }, elided(`${file}:${line}`)),
    make("div", { className: "source", tabIndex: 0 }, ...lines.map(lineOf)),
    isNewer && note("The file has changed since the run."),
  ];
}

const isLong = (path) => path.name.length > 60 && path.label !== path.name;
const wholeName = (path) => isLong(path) && make("p", { className: "note" }, path.name);

function describePath(path) {
  const callers = callersOf(path, 5);
  const chain = callers.flatMap((row) => [
    link(row.label, () => changeView({ pick: rowKey(row), tab: "tree" })),
    " › ",
  ]);
  return [
    make(
      "p",
      { className: "picked-name" },
      swatch(cssColourOf(path)),
      isLong(path) ? path.label : path.name,
    ),
    callers.length > 0 &&
      make("p", { className: "callers" }, callers[0].parent && "… › ", ...chain, path.label),
  ];
}

function describeKinds(kinds) {
  const [whole, used] = [sumOf(kinds), [...kinds.keys()].filter((kind) => kinds[kind] >= 0.5)];
  const part = (kind) => {
    const element = swatch(`var(--${KINDS[kind].key})`);
    element.style.width = percent(kinds[kind] / whole);
    return element;
  };
  return [
    used.length > 1 && make("div", { className: "split" }, ...used.map(part)),
    facts(...used.map((kind) => [kindKey(kind), duration(Math.round(kinds[kind]))])),
  ];
}

// The longest waits within a call. Each leads to what the other side did just before it came.
function describeWaits(lane, { from, to }) {
  const waits = new Map();
  eachWithin(lane.spans, from, to, (span) => {
    const ns = Math.min(span.to, to) - Math.max(span.from, from);
    if (!span.wait || ns === 0) return;
    const wait = waits.get(waitText(span.wait)) ?? { ...span.wait, ns: 0 };
    waits.set(waitText(span.wait), Object.assign(wait, { ns: wait.ns + ns, end: span.to }));
  });
  const item = ([text, { awaited, ns, end }]) => {
    const go = () =>
      whileBusy(() => goToCall(awaited, Math.round(end - 1 - Math.min(ns / 10, 1e6))));
    return make("li", {}, locations.has(awaited) ? link(text, go) : text, `: ${duration(ns)}`);
  };
  const longest = [...waits].sort((a, b) => b[1].ns - a[1].ns).slice(0, 5);
  return longest.length === 0
    ? []
    : [subheading("Waited"), make("ul", { id: "waits" }, ...longest.map(item))];
}

function describeOwnMessages({ list, oneIn }, id, { from, to }) {
  const MOST = 8;
  const isAt = (end, ns) => end === id && ns >= from && ns <= to;
  const own = list.filter((one) => isAt(one.sender, one.sent) || isAt(one.receiver, one.received));
  const item = (one) =>
    make(
      "li",
      {},
      link(messageTitle(one), () => changeView({ pick: messageKey(one) })),
      `: ${size(one.bytes)}`,
    );
  const title = own.length > MOST || oneIn > 1 ? "Some of its messages" : "Messages";
  return own.length === 0
    ? []
    : [subheading(title), make("ul", { id: "own-messages" }, ...own.slice(0, MOST).map(item))];
}

// Outside all calls, it describes the stretch of time.
async function describeCall(picked, id, time, depth) {
  const lane = locations.get(id)?.hasCalls && time >= 0 && (await laneAt(id, Math.floor(time)));
  const span = lane && itemAt(lane.spans, time, 1);
  const call =
    lane && (depth === undefined ? innermostCall(lane, time) : itemAt(lane.lines[depth], time));
  if (!call && !span) return null;
  const { from, to, path } = call ?? span;
  const query = { from, to, locations: [id] };
  const [sums, [[own]], messages, lines] = await Promise.all([
    source.sums({ ...query, rows: [] }),
    source.lanes({
      from,
      to,
      cell: Math.floor((to - from) / 4000),
      lanes: [{ locations: [id], depth: 0 }],
    }),
    source.messages({ ...query, most: 200 }),
    describeSource(path.place),
  ]);
  Object.assign(picked, {
    call: call ?? { from, to, depth: Infinity },
    location: id,
    row: rowOf(path),
  });
  return [
    ...describePath(path),
    facts(
      ["On", locationName(id)],
      ["At", path.where],
      ["Start", instant(from)],
      ["End", instant(to)],
      [
        "Duration",
        path.isFrame ? `about ${duration(to - from)}, from samples` : exactDuration(to - from),
      ],
    ),
    !call &&
      make(
        "p",
        { className: "note" },
        span.shares ? "This page has only a summary here." : "No recorded call is open here.",
      ),
    actions(
      button("Zoom to it", () => whileBusy(zoomToSelection)),
      picked.row &&
        call &&
        button("Next call", () => whileBusy(() => goToNextCall(new Set([picked.row])))),
    ),
    ...(sums.isEstimate ? [] : describeKinds(sums.locations.get(id).kinds)),
    ...describeWaits(own, query),
    ...describeOwnMessages(messages, id, query),
    ...lines,
    wholeName(path),
  ];
}

async function describeMessage(picked, sender, receiver, sent, received) {
  const id = [sender, receiver].find((end) => locations.has(end));
  const time = id === sender ? sent : received;
  if (id === undefined || !Number.isSafeInteger(time) || time < 0) return null;
  const { list } = await source.messages({ from: time, to: time, locations: [id], most: 20000 });
  const message = (picked.message = list.find((one) => messageKey(one) === picked.key));
  if (!message) return null;
  const end = (one, ns) =>
    locations.has(one)
      ? link(locationName(one), () => whileBusy(() => goToCall(one, ns)))
      : "not in the trace";
  const isWhole = sender >= 0 && receiver >= 0;
  return [
    make("p", { className: "picked-name" }, "Message"),
    facts(
      ["Sender", end(sender, sent)],
      ["Receiver", end(receiver, Math.max(received - 1, 0))],
      ["Tag", `${message.tag}`],
      ["Bytes", exact(message.bytes)],
      ["Sent", sender >= 0 && instant(sent)],
      ["Received", receiver >= 0 && instant(received)],
      ["Under way", isWhole && exactDuration(received - sent)],
    ),
    actions(button("Zoom to it", () => whileBusy(zoomToSelection))),
  ];
}

function describeReading(picked, metric, id, time, value) {
  const counter = trace.counters.list.find((one) => one.metric === metric);
  if (!counter || Number.isNaN(time + value)) return null;
  picked.reading = { metric, location: id, time, value };
  return [
    make("p", { className: "picked-name" }, counterTitle(counter)),
    facts(
      [counter.isTotal ? "Total" : "Value", exact(value)],
      ["On", locationName(id)],
      ["Time", instant(time)],
    ),
  ];
}

// A finding's cause comes with the line in it that matters most.
async function describeRow(picked, id) {
  const row = (picked.row = rows[id]);
  const finding = report.findings[view.finding];
  if (!row) return null;
  return [
    ...describePath(row),
    facts(
      ["At", row.where],
      [
        "Calls",
        row.calls > 0 && row.parent && !row.isFrame && `${exact(row.calls)} in the whole run`,
      ],
    ),
    trace &&
      row.parent &&
      actions(
        button("Next call in the timeline", () => whileBusy(() => goToNextCall(new Set([row])))),
      ),
    ...(await describeSource((finding?.cause === id ? finding.place : null) ?? row.place)),
    wholeName(row),
  ];
}

async function showSelection() {
  const picked = { key: view.pick };
  const [kind, ...numbers] = view.pick.split(":");
  const describers = new Map([["path", describeRow]]);
  if (trace)
    describers
      .set("call", describeCall)
      .set("message", describeMessage)
      .set("reading", describeReading);
  const parts = await describers.get(kind)?.(picked, ...numbers.map(Number));
  const hint = `Pick ${trace ? "a call, a message or " : ""}a row of the call tree to see its details here.`;
  for (const key in selection) delete selection[key];
  Object.assign(selection, picked);
  byId("selected").replaceChildren(
    ...(parts?.filter(Boolean) ?? [make("p", { className: "quiet" }, hint)]),
  );
  byId("selection").classList.toggle("empty", !parts);
  byId("drop-selection").hidden = !parts && view.finding < 0;
  selectionListeners.forEach((listener) => listener());
}

const loadSelection = coalesced(() => (loadSelection.current = showSelection()));
const dropSelection = () => changeView({ pick: "", finding: -1 });
onView("pick finding", loadSelection);
byId("drop-selection").onclick = dropSelection;
addEventListener("keydown", ({ key, target }) => {
  if (key === "Escape" && !target.closest?.("dialog, [type=search]")) dropSelection();
});
