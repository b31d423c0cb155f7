"use strict";
// The run as the command has described it: its call paths, ranks and locations.

const report = JSON.parse(byId("data").textContent);
const trace = report.trace ?? null;

// In the order of enum ut_time_kind.
const KINDS = Object.entries({
  computing: "Computing",
  io: "File I/O",
  asleep: "Asleep",
  "no-core": "No core",
  stalled: "Held up by unitrace",
  mpi: "MPI transfer",
  "mpi-waiting": "Waiting in MPI",
  "thread-call": "Locks and barriers",
  "thread-waiting": "Waiting for threads",
  "mpi-startup": "MPI start and end",
  idle: "Idle",
  unrecorded: "Not recorded",
}).map(([key, title]) => ({ key, title }));
const kindNamed = (key) => KINDS.findIndex((kind) => kind.key === key);
const [COMPUTING, MPI, MPI_WAITING, THREAD_CALL, THREAD_WAITING] = [
  "computing",
  "mpi",
  "mpi-waiting",
  "thread-call",
  "thread-waiting",
].map(kindNamed);
const isWaiting = (kind) => kind === MPI_WAITING || kind === THREAD_WAITING;

// Functions that compute get one of several shades, so that neighbours differ.
const SHADES = 6;

function completePath(path, parent) {
  let hash = 0;
  for (let i = 0; i < path.name.length; i++) hash = (hash * 31 + path.name.charCodeAt(i)) % 65521;
  path.label ??= path.name;
  path.parent = parent ?? null;
  path.depth = parent ? parent.depth + 1 : 0;
  path.shade = parent ? hash % SHADES : 0;
  return path;
}

// The call paths that the tree shows. Parents come before their children.
const rows = [];
for (const values of report.rows) {
  const row = { id: rows.length, children: [] };
  report.rowKeys.forEach((key, place) => (row[key] = values[place]));
  rows.push(completePath(row, rows[row.parent]));
  row.parent?.children.push(row);
}
const roots = rows.filter((row) => !row.parent);

// The timeline also has paths that are too short for the tree. Each counts there for its `row`.
const otherPaths = new Map();
const UNKNOWN_PATH = completePath({ name: "(unknown)", kind: COMPUTING, row: null });
const pathOf = (id) => rows[id] ?? otherPaths.get(id) ?? UNKNOWN_PATH;
const rowOf = (path) => (path.children ? path : path.row);

function addOtherPaths(list) {
  for (const [id, row, name, kind] of list)
    otherPaths.set(id, completePath({ name, kind, row: rows[row] ?? null }, rows[row]));
}

function callersOf(path, most) {
  const callers = [];
  for (let at = path.parent; at && callers.length < most; at = at.parent) callers.unshift(at);
  return callers;
}

function pathText(path) {
  const chain = [...callersOf(path, 5), path];
  return `${chain[0].parent ? "… › " : ""}${chain.map((one) => one.label).join(" › ")}`;
}

// Gives the consecutive groups of a flat list.
function* groupsOf(list, length) {
  for (let i = 0; i < list.length; i += length) yield list.slice(i, i + length);
}

// Only the chosen locations are in `ranks`. The others are there as partners.
const locations = new Map();
const ownNames = new Map(trace?.locations.names);
const ranks = [];
for (const numbers of groupsOf(trace?.locations.list ?? [], 8)) {
  const [id, rank, process, thread, kind, host, depth, flags] = numbers;
  const [isChosen, isIdle, isThread, hasCalls] = [1, 2, 4, 8].map((flag) => (flags & flag) > 0);
  const noun = trace.locations.kinds[kind] ?? "location";
  const own = ownNames.get(id) ?? (noun === "thread" ? `thread ${thread}` : noun);
  const title = process > 0 ? `process ${process}${thread > 0 ? `, ${own}` : ""}` : own;
  const name = process + thread > 0 ? `rank ${rank}, ${title}` : `rank ${rank}`;
  const location = { id, rank, process, thread, depth, isIdle, hasCalls, title, name };
  location.counts = hasCalls && isThread && !isIdle;
  locations.set(id, location);
  if (isChosen && ranks.at(-1)?.number !== rank)
    ranks.push({ number: rank, host: trace.locations.hosts[host], locations: [] });
  if (isChosen) ranks.at(-1).locations.push(location);
}
const locationName = (id) => locations.get(id)?.name ?? "a thread that is not known";
const idsOf = (list) => list.map((location) => location.id);

// Takes numbers, ranges and names of hosts. Gives the ranks, or a text that says what is wrong.
function findRanks(text) {
  const words = text
    .toLowerCase()
    .replace(/\s*[-–]\s*/g, "-")
    .split(/[\s,;]+/);
  const tests = [];
  for (const word of words.filter((one) => one && !/^ranks?:?$/.test(one))) {
    const [, first, last = first] = word.match(/^(\d+)(?:-(\d+)?)?$/) ?? [];
    const end = word.endsWith("-") ? Infinity : Number(last);
    const test = first
      ? (rank) => rank.number >= Number(first) && rank.number <= end
      : (rank) => rank.host.toLowerCase().includes(word);
    if (!ranks.some(test)) return `No ${first ? "rank" : "host"} matches “${word}”.`;
    tests.push(test);
  }
  return tests.length > 0 ? ranks.filter((rank) => tests.some((test) => test(rank))) : ranks;
}
