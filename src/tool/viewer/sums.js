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

function figuresOf(sums) {
  const figures = rows.map(() => null);
  for (let id = rows.length; id-- > 0;) {
    const [row, amounts] = [rows[id], sums.paths.get(rows[id])];
    if (!amounts && !figures[id]) continue;
    const [exclusive, calls, waiting, critical] = amounts ?? [0, 0, 0, 0];
    const empty = () => ({ inclusive: 0, waiting: 0, critical: 0, idle: 0 });
    const own = Object.assign((figures[id] ??= empty()), { exclusive });
    const more = { inclusive: exclusive, waiting, critical };
    own.calls = row.isFrame || sums.isEstimate ? null : calls;
    for (const key in more) own[key] += more[key];
    if (row.parent) for (const key in more) (figures[row.parent.id] ??= empty())[key] += own[key];
  }
  return figures;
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
      figures: isWhole ? rows : figuresOf(sums),
    });
    totals.allTime = isWhole ? report.allTime : sumOf(counted, ([, own]) => sumOf(own.kinds));
    totals.scope = scopeText({ from, to });
    totalsListeners.forEach((listener) => listener());
  },
  () => totals.sums && shortly(),
);

if (trace) onView("from to ranks search", loadTotals);
