"use strict";
// The totals of the chosen time and ranks, which all panels show.

const totals = {
  isWhole: true, // so they are the profile's, which also has the calls that the trace lacks
  figures: rows, // by row: calls, inclusive, exclusive, waiting and critical; null if it has none
  allTime: report.allTime,
  ranks,
  sums: null, // as the source has given them
  scope: "", // those times and ranks in words
};
const totalsListeners = [];
const onTotals = (listener) => totalsListeners.push(listener);

// The end of a range is not part of it, unless it is the end of the trace.
const endOfRange = (to) => to + (to === trace.length);

// The trace shows a sampled function only within the gap between two calls that its sample has
// fallen into, and the other gaps as time of a caller. With enough samples in the range, each gets
// the weight that it has in the whole run, at the cost of those callers. Changes `times`, by row.
function weighSamples(times) {
  const wanted = rows.map((row) => (row.isFrame ? times[row.id] * Math.max(row.weight - 1, 0) : 0));
  const [unmet, met] = [[...wanted], rows.map(() => 0)];
  for (const { id, weight, isFrame, parent } of rows.toReversed()) {
    const given = weight < 1 ? Math.min(unmet[id], times[id]) : 0;
    met[id] = given > 0 ? given / unmet[id] : 0;
    times[id] -= given;
    if (isFrame && parent) unmet[parent.id] += unmet[id] - given;
  }
  for (const { id, isFrame, parent } of rows) {
    if (isFrame && parent) met[id] += (1 - met[id]) * met[parent.id];
    times[id] += met[id] * wanted[id];
  }
}

function figuresOf(sums) {
  const FEWEST_SAMPLES = 10;
  const [exclusive, calls, waiting, critical] = [0, 1, 2, 3].map((i) =>
    rows.map((row) => sums.paths.get(row)?.[i] ?? 0),
  );
  const samples = sumOf(rows, (row) => (row.isFrame && row.weight > 1.05 ? calls[row.id] : 0));
  if (samples >= FEWEST_SAMPLES) [exclusive, critical].forEach(weighSamples);
  const figures = rows.map(() => null);
  const empty = () => ({ inclusive: 0, waiting: 0, critical: 0, idle: 0 });
  for (const row of rows.toReversed()) {
    const { id } = row;
    if (!sums.paths.has(row) && !figures[id]) continue;
    const own = Object.assign((figures[id] ??= empty()), { exclusive: exclusive[id] });
    const more = { inclusive: exclusive[id], waiting: waiting[id], critical: critical[id] };
    own.calls = row.isFrame || sums.isEstimate ? null : calls[id];
    for (const key in more) own[key] += more[key];
    if (row.parent) for (const key in more) (figures[row.parent.id] ??= empty())[key] += own[key];
  }
  return figures;
}

// The report's critical path is that of the whole job, so a page of some threads takes the trace's.
function wholeFigures(sums) {
  const traced = trace.hasAllThreads ? null : figuresOf(sums);
  return traced ? rows.map((row) => ({ ...row, critical: traced[row.id]?.critical ?? 0 })) : rows;
}

function scopeText({ from, to }) {
  const all = totals.ranks.length === report.ranks;
  const time = from === 0 && to >= trace.length ? "Whole run" : rangeText(from, to);
  const who =
    all && report.ranks > 1
      ? `all ${count(report.ranks)} ranks`
      : ranksText(totals.ranks.map((rank) => rank.number));
  const isEstimate = totals.sums.isEstimate || totals.sums.isTrafficEstimate;
  return `${time}, ${who}${isEstimate ? "; estimated from this page’s summary" : ""}`;
}

const loadTotals = coalesced(
  async () => {
    const [{ from, to }, chosen] = [view, chosenRanks()];
    const sums = await source.sums({
      from,
      to: endOfRange(to),
      locations: summedLocations(chosen),
      rows: [...marks.found].map((row) => row.id),
    });
    const isWhole =
      from === 0 && to >= trace.length && trace.hasAllRanks && chosen.length === ranks.length;
    const counted = [...sums.locations].filter(([id]) => locations.get(id).counts);
    Object.assign(totals, {
      isWhole,
      sums,
      ranks: chosen,
      figures: isWhole ? wholeFigures(sums) : figuresOf(sums),
    });
    totals.allTime = isWhole ? report.allTime : sumOf(counted, ([, own]) => sumOf(own.kinds));
    totals.scope = scopeText({ from, to });
    totalsListeners.forEach((listener) => listener());
  },
  () => totals.sums && shortly(),
);

if (trace) onView("from to ranks search", loadTotals);
