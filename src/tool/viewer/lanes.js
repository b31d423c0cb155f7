"use strict";
// Decodes the data of the timeline. The files of report/trace_data describe its lists.

const IS_CRITICAL = 16;
const CRITICAL = KINDS.length; // the place of that share, after those of the kinds

// The last place in a list by time whose item begins at `ns` or earlier; or -1.
function placeBefore(list, ns) {
  let low = 0;
  for (let high = list.length; low < high;) {
    const middle = (low + high) >> 1;
    if (list[middle].from <= ns) low = middle + 1;
    else high = middle;
  }
  return low - 1;
}

// Calls `visit` with those items of such a list that reach into a range.
function eachWithin(list, from, to, visit) {
  for (let i = Math.max(placeBefore(list, from), 0); i < list.length && list[i].from <= to; i++)
    if (list[i].to >= from) visit(list[i]);
}

// A span has one `kind`. If it mixes several short pieces, it has `shares` instead, and its path is
// that at a random instant.
function decodeSpans(numbers, from) {
  const spans = [];
  for (let i = 0; i < numbers.length;) {
    const [to, path, code] = [from + numbers[i++], pathOf(numbers[i++]), numbers[i++]];
    const span = { from, to, path, kind: -1, isCritical: false, shares: null, wait: null };
    if (code >= 0) {
      span.kind = code % IS_CRITICAL;
      span.isCritical = code >= IS_CRITICAL;
      if (isWaiting(span.kind)) span.wait = { state: numbers[i++], awaited: numbers[i++] };
    } else {
      span.shares = [];
      for (let kind = 0; kind <= CRITICAL; kind++)
        span.shares.push((-1 - code) & (1 << kind) ? numbers[i++] / 1000 : 0);
    }
    spans.push(span);
    from = to;
  }
  return spans;
}

function shareOf(span, kind) {
  if (span.shares) return span.shares[kind];
  return Number(kind === CRITICAL ? span.isCritical : span.kind === kind);
}

// Gives a list of calls for each depth.
function decodeCalls(numbers) {
  const [lines, open] = [[], []];
  for (let i = 0, ns = 0; i < numbers.length; i += 2) {
    ns += numbers[i];
    if (numbers[i + 1] < 0) open.pop().to = ns;
    else {
      const call = { from: ns, to: ns, path: pathOf(numbers[i + 1]), depth: open.length };
      (lines[open.length] ??= []).push(call);
      open.push(call);
    }
  }
  return lines;
}

// A lane is the mean of `members` locations, read in cells of `cell` nanoseconds.
function decodeLanes({ lanes, otherPaths }, cell) {
  addOtherPaths(otherPaths);
  return lanes.map(({ from, members, spans, calls }) => ({
    cell,
    members,
    spans: decodeSpans(spans, from),
    lines: decodeCalls(calls),
  }));
}

// The item that is under way at a time, or else the nearest one within a tolerance.
function itemAt(list = [], ns, tolerance = 0) {
  const place = placeBefore(list, ns);
  const [before, after] = [list[place], list[place + 1]];
  if (before && (ns < before.to || ns === before.from)) return before;
  const [behind, ahead] = [before ? ns - before.to : Infinity, after ? after.from - ns : Infinity];
  return Math.min(behind, ahead) >= tolerance ? null : behind <= ahead ? before : after;
}

const innermostCall = (lane, ns) =>
  lane.lines.map((line) => itemAt(line, ns)).findLast(Boolean) ?? null;

function decodeMessages({ oneIn, list }) {
  const message = ([sender, receiver, sent, received, bytes, tag]) => ({
    sender,
    receiver,
    sent,
    received,
    bytes,
    tag,
  });
  return { oneIn, list: [...groupsOf(list, 6)].map(message) };
}

function decodeSeries({ metric, location, isThinned, times, values }) {
  let ns = 0;
  const readings = values.map((value, i) => ({ from: (ns += times[i]), to: ns, value }));
  return { metric, location, isThinned, readings };
}

// The locations are those that were asked for, in their order.
function decodeSums({ paths, times, step, traffic, sizes }, ids) {
  const timesOf = [...groupsOf(times, KINDS.length + 1)];
  return {
    paths: new Map([...groupsOf(paths, 5)].map(([row, ...amounts]) => [rows[row], amounts])),
    locations: new Map(ids.map((id, i) => [id, { marked: timesOf[i].pop(), kinds: timesOf[i] }])),
    step,
    traffic: [...groupsOf(traffic, 4)],
    sizes: [...groupsOf(sizes, 3)],
    isEstimate: false,
  };
}
