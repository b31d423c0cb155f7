"use strict";
/* global report, rows, byId, make, duration, size, count, percent, layOut, CallTree, FlameGraph, Timeline,
   CounterChart, showBalance, showMessages */

function showSummary() {
  const ranks =
    report.selectedRanks < report.ranks
      ? `${report.selectedRanks} of ${report.ranks}`
      : count(report.ranks);
  const children = report.childProcesses === 1 ? "child process" : "child processes";
  document.title = `${report.program} – unitrace`;
  byId("title").textContent = report.program;
  byId("summary").textContent = [
    `Ran for ${duration(report.wall)} on ${ranks} rank${report.ranks === 1 ? "" : "s"}.`,
    report.childProcesses > 0 && `The times include ${count(report.childProcesses)} ${children}.`,
    !report.complete && "The run is incomplete.",
    report.overhead && `Measuring took about ${percent(report.overhead.largest.share)} of the run.`,
  ]
    .filter(Boolean)
    .join(" ");
}

function showFindings({ limits, timeText, findings, verdictText, efficiency }, tree) {
  const titles = {
    parallel: "Parallel efficiency",
    load_balance: "Load balance",
    serialisation: "Serialisation",
    transfer: "Transfer",
    ...(efficiency?.openmp < 1 && { openmp: "OpenMP" }),
  };
  byId("limits").append(...limits.map((limit) => make("li", {}, limit)));
  byId("limits").hidden = limits.length === 0;
  byId("time-split").textContent = timeText;
  byId("verdict").textContent = verdictText;
  for (const { text, gain_text: gain, advice, row } of findings) {
    const button = make(
      "button",
      { type: "button", hidden: row === null },
      "Show in the call tree",
    );
    button.addEventListener("click", () => tree.reveal(rows[row]));
    const words = `${text} ${gain ? `${gain} ` : ""}Try: ${advice} `;
    byId("finding-list").append(make("li", {}, words, button));
  }
  for (const [key, title] of Object.entries(efficiency ? titles : {})) {
    byId("efficiency").append(
      make(
        "div",
        {},
        make("dt", { className: "quiet" }, title),
        make("dd", {}, percent(efficiency[key])),
      ),
    );
  }
}

// Shows the table of a section that has no script of its own. The first column names the row.
function showTable({ id, title, label, headings, rows: shown, count: all }) {
  const formats = { duration, size, count, percent };
  const textOf = ([format, value]) => (formats[format] ?? String)(value ?? "");
  const cell = (text, i) => make("td", i ? {} : { className: "path", title: text }, text);
  const heading = (text, i) => make("th", { scope: "col", className: i ? "" : "path" }, text);
  const head = make("thead", {}, make("tr", {}, ...headings.map(heading)));
  const body = shown.map((row) => make("tr", {}, ...row.map(textOf).map(cell)));
  const table = make("table", {}, head, make("tbody", { id: `${id}-body` }, ...body));
  const note = make("p", { className: "note", id: `${id}-note` });
  const wide = make("div", { className: "wide" }, table);
  table.setAttribute("aria-label", label);
  if (all > shown.length)
    note.textContent = `Summarised: the ${shown.length} longest of ${count(all)}.`;
  byId("balance").before(make("section", { id }, make("h2", {}, title), wide, note));
  section(id, all, () => {});
}

function showWarnings() {
  const more = report.warningCount - report.warnings.length;
  const texts = [...report.warnings, ...(more > 0 ? [`and ${count(more)} more`] : [])];
  byId("warning-list").append(...texts.map((text) => make("li", {}, text)));
}

// A section without content is hidden, and has no link.
function section(id, hasContent, show) {
  byId(id).hidden = !hasContent;
  if (!hasContent) return null;
  byId("sections").append(make("a", { href: `#${id}` }, byId(id).querySelector("h2").textContent));
  return show();
}

function setTheme(isDark) {
  document.documentElement.dataset.theme = isDark ? "dark" : "light";
  layOut();
}

function start({ analysis }) {
  const tree = new CallTree();
  const prefersDark = matchMedia("(prefers-color-scheme: dark)");
  showSummary();
  section("findings", true, () => showFindings(report, tree));
  const timeline = section(
    "timeline",
    analysis?.timeline.lanes.length,
    () => new Timeline(analysis.timeline),
  );
  section(
    "counters",
    timeline && analysis.counters.series.length,
    () => new CounterChart(analysis.counters, timeline),
  );
  section("flame", rows.length, () => new FlameGraph());
  section("tree", true, () => tree);
  report.tables.forEach(showTable);
  section("balance", report.balance.length > 1, () => showBalance(report.balance));
  section("messages", report.matrix?.side, () => showMessages(report.matrix, report.sizes));
  section("warnings", report.warnings.length, showWarnings);
  byId("theme").addEventListener("click", () =>
    setTheme(document.documentElement.dataset.theme !== "dark"),
  );
  prefersDark.addEventListener("change", () => setTheme(prefersDark.matches));
  addEventListener("resize", layOut);
  setTheme(prefersDark.matches);
}

start(report);
