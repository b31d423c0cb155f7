"use strict";
// The findings, each of which leads to an instance in the timeline and to its cause in the tree.

function culpritOf({ culprit, culpritProcess, culpritThread }) {
  const own = ranks
    .find((rank) => rank.number === culprit)
    ?.locations.filter((one) => one.hasCalls);
  return (
    own?.find((one) => one.process === culpritProcess && one.thread === culpritThread) ?? own?.[0]
  );
}

// A saved page may lack the time of a finding's instance.
const isInTimeline = ({ from, to }) =>
  trace !== null && (to === null || (to > trace.from && from < trace.to));

const isInTrends = (finding) => finding.isOfIterations && report.overTime !== null;

// Without a culprit, any thread that runs the cause will do.
async function locationOfFinding(finding, row) {
  const wanted = row ? [...withStandIns(new Set([row]))].map((one) => one.id) : [];
  const query = { from: view.from, to: view.to, locations: summedLocations(ranks), rows: wanted };
  return (
    culpritOf(finding) ?? locations.get((await source.next(query)).location ?? query.locations[0])
  );
}

async function showFinding(finding, number) {
  const MOST_LINES = 20;
  const row = rows[finding.cause] ?? rows[finding.row];
  const range =
    finding.to === null
      ? { from: FIRST_VIEW.from, to: FIRST_VIEW.to }
      : rangeAround(finding.from, finding.to, 0.35);
  const shown = isInTimeline(finding) ? { ...range, flipped: "", ranks: "" } : {};
  const tab = isInTrends(finding) ? "trends" : "tree";
  jumpView({ ...shown, finding: number, search: "", tab, pick: row ? rowKey(row) : "" });
  const location = app.timeline && isInTimeline(finding) && (await locationOfFinding(finding, row));
  if (location)
    app.timeline.reveal(location.id, location.depth <= MOST_LINES ? location.depth - 1 : 0);
}

function findingItem(finding, number) {
  const [, title, rest] = finding.text.match(/^([^:.]{1,40}:)?(.*)$/s);
  const hasTarget = isInTimeline(finding) || (finding.cause ?? finding.row) !== null;
  const label = isInTrends(finding)
    ? "Show over time"
    : `Show in the ${isInTimeline(finding) ? "timeline" : "call tree"}`;
  return make(
    "li",
    {},
    make("p", {}, title && make("strong", {}, title), rest),
    finding.gain_text && make("p", { className: "gain" }, finding.gain_text),
    make("p", { className: "quiet" }, `Try: ${finding.advice}`),
    hasTarget && button(label, () => whileBusy(() => showFinding(finding, number))),
  );
}

function showFindings() {
  const { limits, timeText, findings, verdictText, efficiency } = report;
  const titles = {
    parallel: "Parallel efficiency",
    load_balance: "Load balance",
    serialisation: "Serialisation",
    transfer: "Transfer",
    ...(efficiency?.openmp < 1 && { openmp: "OpenMP" }),
  };
  const factor = ([key, title]) =>
    make(
      "div",
      {},
      make("dt", { className: "quiet" }, title),
      make("dd", {}, efficiency[key] === null ? "not known" : percent(efficiency[key])),
    );
  const items = findings.map(findingItem);
  const markCurrent = () =>
    items.forEach((item, i) => item.classList.toggle("current", i === view.finding));
  const keepInSight = () =>
    items[view.finding] && (byId("findings").scrollTop = items[view.finding].offsetTop - 8);
  const lacksTimeline = report.whyNoTimeline && [
    `There is no timeline, because ${report.whyNoTimeline}.`,
  ];
  byId("limits").append(
    ...[...limits, ...(lacksTimeline || [])].map((limit) => make("li", {}, limit)),
  );
  byId("time-split").textContent = timeText;
  byId("verdict").textContent = verdictText;
  byId("finding-list").append(...items);
  byId("efficiency").append(...Object.entries(efficiency ? titles : {}).map(factor));
  onView("finding", markCurrent);
  onSelection(keepInSight);
  markCurrent();
}
