"use strict";
// The header, and the start of everything else.

const app = { timeline: null };

function showSummary() {
  const { selectedRanks, ranks: all, childProcesses } = report;
  const ranksRun =
    selectedRanks < all ? `${selectedRanks} of ${plural(all, "rank")}` : plural(all, "rank");
  document.title = `${report.program} – unitrace`;
  byId("title").textContent = report.program;
  byId("summary").textContent = byId("summary").title = [
    report.range
      ? `Shows ${duration(report.wall)} of a run of ${duration(report.range.run_s)} on ${ranksRun}.`
      : `${report.running ? "Has run" : "Ran"} for ${duration(report.wall)} on ${ranksRun}.`,
    childProcesses > 0 &&
      `The times include ${count(childProcesses)} child process${childProcesses === 1 ? "" : "es"}.`,
    report.running ? "The job is still running." : !report.complete && "The run is incomplete.",
    report.overhead && `Measuring took about ${percent(report.overhead.largest.share)} of the run.`,
  ]
    .filter(Boolean)
    .join(" ");
}

async function savePage() {
  const chosen = chosenRanks();
  const numbers = chosen.length < ranks.length ? chosen.map((rank) => rank.number) : [];
  const page = await source.page({
    from: view.from,
    to: view.to,
    ranks: numbers,
    view: viewText(),
  });
  const anchor = make("a", { href: URL.createObjectURL(page), download: `${report.program}.html` });
  anchor.click();
  setTimeout(() => URL.revokeObjectURL(anchor.href), 60000);
}

function checkRanks() {
  const found = findRanks(view.ranks);
  byId("ranks").ariaInvalid = !Array.isArray(found);
  showProblem(
    Array.isArray(found) ? "" : `${found} Give ranks such as 0-3,8, or a part of a host’s name.`,
  );
}

function startHeader() {
  const goToMatch = () => trace && marks.query && whileBusy(() => goToNextCall(marks.matches));
  const allowNext = () => (byId("next-match").disabled = marks.matches.size === 0);
  showSummary();
  bindControl("search", "search");
  bindControl("ranks", "ranks");
  onView("ranks", checkRanks);
  onView("search", () => (allowNext(), checkRanks()));
  allowNext();
  checkRanks();
  byId("search").onkeydown = ({ key }) => void (key === "Enter" && goToMatch());
  byId("next-match").onclick = goToMatch;
  byId("next-match").hidden = !trace;
  byId("ranks").hidden = ranks.length < 2;
  byId("save").hidden = !report.isServed;
  byId("save").onclick = () => whileBusy(savePage);
  byId("theme").onclick = () =>
    changeView({ theme: document.documentElement.dataset.theme === "dark" ? "light" : "dark" });
}

function start() {
  const prefersDark = matchMedia("(prefers-color-scheme: dark)");
  const hasTimeline = ranks.some((rank) => rank.locations.some((one) => one.hasCalls));
  const hasCounters = trace?.counters.list.length > 0;
  const showTheme = () => setTheme(view.theme ? view.theme === "dark" : prefersDark.matches);
  prefersDark.addEventListener("change", showTheme);
  onView("theme", showTheme);
  showTheme();
  byId("timeline").hidden = byId("divider").hidden = !hasTimeline;
  byId("counters").hidden = !hasCounters;
  byId("counters").classList.toggle("folded", view.counter < 0);
  document.querySelector("main").classList.toggle("without-timeline", !hasTimeline);
  startHeader();
  showFindings();
  startPanels();
  if (hasTimeline) app.timeline = new Timeline();
  if (hasTimeline && hasCounters) new CounterChart(app.timeline);
  if (trace) loadTotals();
  loadSelection();
}

start();
