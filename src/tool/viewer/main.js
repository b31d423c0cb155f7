"use strict";
/* global report, rows, byId, make, duration, size, count, percent, layOut, CallTree, FlameGraph, Timeline,
   CounterChart, showBalance, showMessages */

function showSummary() {
  const ranks =
    report.selectedRanks < report.ranks
      ? `${report.selectedRanks} of ${report.ranks}`
      : count(report.ranks);
  document.title = `${report.program} – unitrace`;
  byId("title").textContent = report.program;
  byId("summary").textContent = [
    `Ran for ${duration(report.wall)} on ${ranks} rank${report.ranks === 1 ? "" : "s"}.`,
    !report.complete && "The run is incomplete.",
    report.overhead !== null && `Measuring took about ${percent(report.overhead)} of that.`,
  ]
    .filter(Boolean)
    .join(" ");
}

function showFindings({ findings, verdict, efficiency }, tree) {
  const titles = {
    parallel: "Parallel efficiency",
    load_balance: "Load balance",
    communication: "Communication",
  };
  byId("verdict").textContent = findings.length > 0 ? "" : verdict;
  for (const { text, row } of findings) {
    const button = make(
      "button",
      { type: "button", hidden: row === null },
      "Show in the call tree",
    );
    button.addEventListener("click", () => tree.reveal(rows[row]));
    byId("finding-list").append(make("li", {}, `${text} `, button));
  }
  for (const [key, value] of Object.entries(efficiency ?? {})) {
    byId("efficiency").append(
      make(
        "div",
        {},
        make("dt", { className: "quiet" }, titles[key]),
        make("dd", {}, percent(value)),
      ),
    );
  }
}

function showLongest(id, textsOf) {
  const { longest, count: all } = report[id];
  for (const [name, ...numbers] of longest.map(textsOf)) {
    const cells = numbers.map((text) => make("td", {}, text));
    const first = make("td", { className: "path", title: name }, name);
    byId(`${id}-body`).append(make("tr", {}, first, ...cells));
  }
  if (all > longest.length)
    byId(`${id}-note`).textContent = `Summarised: the ${longest.length} longest of ${count(all)}.`;
}

const lineTexts = (line) => [
  `${line.file.split("/").pop()}:${line.line} in ${line.function}`,
  duration(line.sampled_s),
];

const fileTexts = (file) => [
  file.name,
  duration(file.seconds),
  size(file.bytes_read),
  count(file.reads),
  size(file.bytes_written),
  count(file.writes),
  count(file.ranks),
];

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
  byId("verdict").textContent = `No findings: ${report.whyNoAnalysis}.`;
  section("findings", true, () => analysis && showFindings(analysis, tree));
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
  section("lines", report.lines.count, () => showLongest("lines", lineTexts));
  section("files", report.files.count, () => showLongest("files", fileTexts));
  section("balance", analysis?.balance.length > 1, () => showBalance(analysis.balance));
  section("messages", analysis?.matrix.side, () => showMessages(analysis.matrix, analysis.sizes));
  section("warnings", report.warnings.length, showWarnings);
  byId("theme").addEventListener("click", () =>
    setTheme(document.documentElement.dataset.theme !== "dark"),
  );
  prefersDark.addEventListener("change", () => setTheme(prefersDark.matches));
  addEventListener("resize", layOut);
  setTheme(prefersDark.matches);
}

start(report);
