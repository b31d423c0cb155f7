"use strict";
// All that decides what is shown. The address holds it, so a reload or a colleague sees the same.

const FIRST_VIEW = {
  from: trace?.from ?? 0,
  to: Math.max(trace?.to ?? 0, (trace?.from ?? 0) + 1),
  ranks: "",
  search: "",
  level: "", // of the timeline's rows; this and `height` are chosen to fit while they are unset
  height: 0,
  flipped: "", // the keys of the rows that are folded otherwise than the level says
  sort: "rank",
  top: 0, // how many rows are scrolled past
  messages: true,
  critical: false,
  counter: -1,
  log: false,
  pick: "", // see selection.js
  finding: -1,
  tab: "tree",
  order: "", // of the table in front: the title of a column, after a minus if it falls
  share: 63, // the percentage of the height that the timeline has
  theme: "", // "light" or "dark", unless it is the system's
  frame: -1, // the row that fills the flame graph
};
const SHORTEST_RANGE = 10;

const view = { ...FIRST_VIEW };
const viewListeners = [];

// Calls the listener whenever one of those keys has changed.
const onView = (keys, listener) => viewListeners.push({ keys: keys.split(" "), listener });

function viewText() {
  const changed = Object.entries(view).filter(([key, value]) => value !== FIRST_VIEW[key]);
  return String(new URLSearchParams(changed)).replaceAll("%2C", ",").replaceAll("%3A", ":");
}

function parseView(text) {
  const given = new URLSearchParams(text.replace(/^#/, ""));
  const parse = ([key, standard]) => {
    const value = given.get(key);
    if (value === null) return standard;
    if (typeof standard === "boolean") return value === "true";
    if (typeof standard === "number")
      return Number.isFinite(Number(value)) ? Number(value) : standard;
    return value;
  };
  return Object.fromEntries(Object.entries(FIRST_VIEW).map((entry) => [entry[0], parse(entry)]));
}

function withinTrace(from, to) {
  const whole = FIRST_VIEW.to - FIRST_VIEW.from;
  const length = Math.min(Math.max(Math.round(to - from), SHORTEST_RANGE), whole);
  const start = clamp(
    Math.round((from + to - length) / 2),
    FIRST_VIEW.from,
    FIRST_VIEW.to - length,
  );
  return { from: start, to: start + length };
}

const rangeAround = (from, to, margin) => ({
  from: from - margin * (to - from),
  to: to + margin * (to - from),
});

let addressTimer = null;

function storeView() {
  clearTimeout(addressTimer);
  addressTimer = null;
  history.replaceState(null, "", `#${viewText()}`);
}

// Browsers limit how often the address may change, so it follows a little later.
function changeView(changes) {
  const next = { ...view, ...changes };
  Object.assign(next, withinTrace(next.from, next.to));
  const changed = Object.keys(view).filter((key) => view[key] !== next[key]);
  Object.assign(view, next);
  if (changed.length > 0) addressTimer ??= setTimeout(storeView, 200);
  for (const { keys, listener } of viewListeners)
    if (keys.some((key) => changed.includes(key))) listener();
}

// For a change that the browser's Back button is to undo.
function jumpView(changes) {
  storeView();
  history.pushState(null, "", location.href);
  changeView(changes);
}

function zoomView(factor, at = (view.from + view.to) / 2) {
  const length = view.to - view.from;
  const grown = factor > 1 ? Math.ceil(length * factor) : Math.floor(length * factor);
  const part = Math.max(grown, SHORTEST_RANGE) / length;
  changeView({ from: at - (at - view.from) * part, to: at + (view.to - at) * part });
}

const panView = (ns) => changeView({ from: view.from + ns, to: view.to + ns });

function chosenRanks() {
  const found = findRanks(view.ranks);
  return Array.isArray(found) ? found : ranks;
}

// Keeps a control and a key of the view alike.
function bindControl(id, key, parse = String) {
  const control = byId(id);
  const property = control.type === "checkbox" ? "checked" : "value";
  const show = () => control[property] === view[key] || (control[property] = view[key]);
  control.addEventListener(control.type === "search" ? "input" : "change", () =>
    changeView({ [key]: property === "checked" ? control.checked : parse(control.value) }),
  );
  onView(key, show);
  show();
}

Object.assign(view, parseView(location.hash || report.firstView || ""));
Object.assign(view, withinTrace(view.from, view.to));
addEventListener("popstate", () => changeView(parseView(location.hash)));
