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

// A finding without an instance leads to the first call of its cause.
async function showFinding(finding, number) {
  const row = rows[finding.cause] ?? rows[finding.row];
  const hasInstance =
    trace && finding.to !== null && finding.to > trace.from && finding.from < trace.to;
  const range = hasInstance
    ? rangeAround(finding.from, finding.to, 0.35)
    : { from: FIRST_VIEW.from, to: FIRST_VIEW.to };
  const culprit = culpritOf(finding);
  jumpView({
    ...range,
    finding: number,
    search: "",
    ranks: "",
    tab: "tree",
    pick: row ? rowKey(row) : "",
  });
  if (culprit) app.timeline?.reveal(culprit.id);
  else if (app.timeline && row?.parent) {
    const query = {
      from: view.from,
      to: view.to,
      locations: summedLocations(ranks),
      rows: [row.id],
    };
    const { location: id } = await source.next(query);
    if (id !== null) app.timeline.reveal(id);
  }
}

function findingItem(finding, number) {
  const [, title, rest] = finding.text.match(/^([^:.]{1,40}:)?(.*)$/s);
  const hasTarget = (finding.cause ?? finding.row ?? (trace ? finding.culprit : null)) !== null;
  const show = button(trace ? "Show in the timeline" : "Show in the call tree", () =>
    whileBusy(() => showFinding(finding, number)),
  );
  return make(
    "li",
    {},
    make("p", {}, title && make("strong", {}, title), rest),
    finding.gain_text && make("p", { className: "gain" }, finding.gain_text),
    make("p", { className: "quiet" }, `Try: ${finding.advice}`),
    hasTarget && show,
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
      make("dd", {}, percent(efficiency[key])),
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
