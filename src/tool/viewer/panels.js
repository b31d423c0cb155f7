"use strict";
// The tabs below the timeline. Only the one in front is drawn.

function addPanel(id, title) {
  const panel = make("div", { id, className: "panel", role: "tabpanel" });
  panel.dataset.title = title;
  byId("panels").append(panel);
  return panel;
}

function showWarnings(panel) {
  const more = report.warningCount - report.warnings.length;
  const texts = [...report.warnings, ...(more > 0 ? [`and ${count(more)} more`] : [])];
  panel.replaceChildren(make("ul", {}, ...texts.map((text) => make("li", {}, text))));
}

// By the id of its panel: what draws it, and whether it follows the chosen time and ranks.
function makePanels() {
  const panels = new Map();
  const follower = (id, chart) => panels.set(id, { draw: () => chart.draw(), follows: true });
  const fixed = (id, title, draw) => {
    const panel = addPanel(id, title);
    panels.set(id, { draw: () => draw(panel), follows: false });
  };
  follower("tree", new CallTree(byId("tree")));
  if (rows.length > 0) follower("flame", new FlameGraph());
  follower("functions", new FunctionTable(byId("functions")));
  if (report.overTime) {
    const charts = new TrendCharts();
    panels.set("trends", { draw: () => charts.draw(), follows: false });
  }
  if (summedLocations(ranks).length > 1) follower("balance", new BalanceChart());
  if (trace?.hasMessages) follower("traffic", new TrafficMatrix());
  for (const table of report.tables.filter((one) => one.count > 0))
    fixed(table.id, table.title, (panel) => showSectionTable(panel, table));
  if (report.warnings.length > 0)
    fixed("warnings", `Warnings (${count(report.warningCount)})`, showWarnings);
  return panels;
}

function startDivider() {
  const [divider, main] = [byId("divider"), document.querySelector("main")];
  const setShare = (share) => changeView({ share: clamp(Math.round(share), 25, 92) });
  const show = () =>
    main.style.setProperty(
      "--timeline-share",
      `${(divider.ariaValueNow = clamp(view.share, 25, 92))}%`,
    );
  onView("share", show);
  show();
  divider.onpointerdown = (event) => divider.setPointerCapture(event.pointerId);
  divider.onpointermove = (event) => {
    const { top, height } = main.getBoundingClientRect();
    if (divider.hasPointerCapture(event.pointerId))
      setShare((100 * (event.clientY - top)) / height);
  };
  divider.onkeydown = ({ key }) => setShare(view.share + ({ ArrowUp: -5, ArrowDown: 5 }[key] ?? 0));
}

function startPanels() {
  const panels = makePanels();
  const tabOf = (id) =>
    button(byId(id).dataset.title, () => changeView({ tab: id, order: "" }), {
      id: `tab-${id}`,
      role: "tab",
    });
  const draw = coalesced(() => {
    const front = panels.has(view.tab) ? view.tab : "tree";
    for (const panel of document.querySelectorAll(".panel")) panel.hidden = panel.id !== front;
    for (const tab of byId("tabs").children) tab.ariaSelected = tab.id === `tab-${front}`;
    byId("scope").textContent = (panels.get(front).follows && totals.scope) || "Whole run";
    panels.get(front).draw();
  }, nextFrame);
  byId("tabs").append(...[...panels.keys()].map(tabOf));
  onView("tab order frame search finding", draw);
  onTotals(draw);
  onSelection(draw);
  onLayout(byId("panels"), draw);
  startDivider();
  draw();
}
