"use strict";
// The whole run over time, from its profile: the kinds of time, the main functions, and what an
// iteration of the main loop takes.

class TrendCharts {
  static LEFT = 52;
  static HEAD = 18;
  static FOOT = 18;
  static GAP = 14;
  // The keys of an interval, from the bottom of the chart up, each with its colour and title.
  static PARTS = [
    ["computing_s", "computing", "Computing"],
    ["unknown_s", "computing", "In the program’s code"],
    ["io_s", "io", "File I/O"],
    ["sleeping_s", "asleep", "Asleep"],
    ["no_core_s", "no-core", "No core"],
    ["mpi_s", "mpi", "In MPI"],
    ["thread_waiting_s", "thread-waiting", "Waiting for threads"],
    ["mpi_startup_s", "mpi-startup", "MPI start and end"],
  ];

  constructor() {
    this.canvas = byId("trend-charts");
    this.intervals = report.overTime.intervals;
    this.loop = report.mainLoop;
    [this.from, this.to] = [this.intervals[0].from_s, this.intervals.at(-1).to_s];
    this.chosen = null;
    this.boxes = [];
    this.pointed = 0; // the chart that the pointer is in
    const grid = () => ({ ...this.boxes[this.pointed], columns: this.intervals.length, lines: 1 });
    const point = ({ offsetX: x }) =>
      (this.pointed = Math.max(
        this.boxes.findLastIndex((box) => x >= box.left - TrendCharts.LEFT),
        0,
      ));
    this.canvas.addEventListener("pointermove", point);
    this.canvas.addEventListener("pointerdown", point);
    chooseWith(
      this.canvas,
      grid,
      (place) => ((this.chosen = place), this.draw()),
      (place) => this.zoomTo(this.intervals[place]),
    );
    onView("finding", () => (this.chosen = null));
    onView("from to", () => view.tab === "trends" && this.draw());
  }

  // Calls of one function from several places differ in their callers.
  static labelOf(row, name) {
    const short = (text) => {
      const letters = [...text.replace(/^[\w:]+::(?=\w+::)/, "")];
      return letters.length > 36 ? `${letters.slice(0, 35).join("")}…` : letters.join("");
    };
    const isAmbiguous = report.overTime.paths.filter((one) => one.name === name).length > 1;
    const caller = isAmbiguous && row?.parent ? ` in ${short(row.parent.label)}` : "";
    return short(row?.label ?? name) + caller;
  }

  zoomTo({ from_s: from, to_s: to }) {
    if (app.timeline) jumpView({ from, to });
  }

  // The charts lie above each other if there is room, and else side by side.
  layOut(count, width, height) {
    const { LEFT, HEAD, FOOT, GAP } = TrendCharts;
    const isStacked = height / count >= 110 || width / count < 220;
    const [wide, high] = isStacked ? [width, height / count] : [width / count, height];
    this.boxes = Array.from({ length: count }, (_, i) => {
      const box = {
        left: (isStacked ? 0 : i * wide) + LEFT,
        top: (isStacked ? i * high : 0) + HEAD,
        width: wide - LEFT - GAP,
        height: high - HEAD - FOOT - (isStacked ? 4 : 0),
      };
      box.x = (ns) => box.left + clamp((ns - this.from) / (this.to - this.from), 0, 1) * box.width;
      box.y = (share) => box.top + (1 - clamp(share, 0, 1)) * box.height;
      return box;
    });
  }

  // `ticks` has pairs of a share of the height and its text.
  drawAxes(pen, box, title, ticks) {
    pen.fillStyle = palette.ink;
    pen.fillText(fitText(pen, title, box.width), box.left, box.top - 10);
    pen.textAlign = "right";
    for (const [share, text] of ticks) {
      pen.fillStyle = palette.rule;
      pen.fillRect(box.left - 3, Math.round(box.y(share)), box.width + 3, 1);
      pen.fillStyle = palette.quiet;
      pen.fillText(text, box.left - 6, box.y(share));
    }
    pen.textAlign = "center";
    const step = roundStep((this.to - this.from) / Math.max(box.width / 75, 2));
    for (let ns = Math.floor(this.from / step + 0.99) * step; ns <= this.to; ns += step)
      pen.fillText(instant(ns, step), box.x(ns), box.y(0) + 11);
    pen.textAlign = "left";
  }

  // `layersOf` gives an interval's pairs of a colour and a time.
  drawStacks(pen, box, title, layersOf) {
    this.drawAxes(
      pen,
      box,
      title,
      [0, 0.5, 1].map((share) => [share, `${100 * share}%`]),
    );
    for (const interval of this.intervals) {
      const [left, right] = [interval.from_s, interval.to_s].map((ns) => Math.round(box.x(ns)));
      let below = 0;
      for (const [colour, ns] of layersOf(interval)) {
        const foot = box.y(below);
        const top = box.y((below += ns / (interval.all_s || 1)));
        pen.fillStyle = colour;
        pen.fillRect(left, top, right - left, foot - top);
      }
    }
  }

  // The scale fits the usual iterations. A long one that leaves it ends at the top.
  drawIterations(pen, box) {
    const { stretches, longest } = this.loop;
    const paceOf = (stretch) => stretch.net_s / stretch.iterations;
    const usual = stretches.filter(
      (one) => !longest.some((long) => long.from_s < one.to_s && one.from_s < long.to_s),
    );
    const shown = usual.length > stretches.length / 2 ? usual : stretches;
    const tick = roundStep((mostOf(shown, paceOf) || 1) / 3);
    const most = tick * Math.ceil((1.1 * (mostOf(shown, paceOf) || 1)) / tick);
    const ticks = Array.from({ length: Math.round(most / tick) + 1 }, (_, i) => [
      (i * tick) / most,
      duration(i * tick),
    ]);
    this.drawAxes(pen, box, "Net time of an iteration", ticks);
    const bar = (one) => {
      const [left, right] = [one.from_s, one.to_s].map((ns) => Math.round(box.x(ns)));
      const top = box.y(paceOf(one) / most);
      pen.fillRect(left, top, Math.max(right - left, 1), box.y(0) - top);
    };
    pen.fillStyle = palette.kinds[COMPUTING];
    shown.forEach(bar);
    pen.fillStyle = palette.kinds[MPI_WAITING];
    longest.forEach(bar);
    if (longest.length > 0 && paceOf(longest[0]) > most) this.labelLongest(pen, box, longest[0]);
  }

  labelLongest(pen, box, { first, net_s: ns, from_s: from, to_s: to }) {
    const isLeft = box.x(from) - box.left > box.left + box.width - box.x(to) - 100;
    pen.textAlign = isLeft ? "right" : "left";
    pen.fillStyle = palette.ink;
    pen.fillText(
      `No. ${first}: ${duration(ns)}`,
      isLeft ? box.x(from) - 4 : box.x(to) + 4,
      box.top + 8,
    );
    pen.textAlign = "left";
  }

  drawMarks(pen, box, finding, interval) {
    const frame = (colour, from, to) =>
      outline(pen, colour, box.x(from), Math.max(box.x(to), box.x(from) + 3), box.top, box.height);
    if (finding) frame(palette.cause, finding.from, finding.to);
    if (this.chosen !== null) frame(palette.ink, interval.from_s, interval.to_s);
    pen.fillStyle = palette.accent;
    if (app.timeline && view.to - view.from < FIRST_VIEW.to - FIRST_VIEW.from)
      pen.fillRect(
        box.x(view.from),
        box.y(0) + 1,
        Math.max(box.x(view.to) - box.x(view.from), 2),
        3,
      );
  }

  // Of the chosen interval or, as a legend, of all that lie in a range.
  describe(from, to) {
    const chosen = this.intervals.filter((one) => one.from_s < to && one.to_s > from);
    const shareOf = (valueOf) => sumOf(chosen, valueOf) / (sumOf(chosen, (one) => one.all_s) || 1);
    const key = (colour, title, share) =>
      share >= 0.005 &&
      make("span", { className: "key" }, swatch(`var(--${colour})`), title, ` ${percent(share)}`);
    const parts = TrendCharts.PARTS.map(([name, colour, title]) =>
      key(
        colour,
        title,
        shareOf((one) => one[name]),
      ),
    );
    const paths = report.overTime.paths.map(({ name, row }, i) => {
      const label = TrendCharts.labelOf(rows[row], name);
      const pick = () => changeView({ pick: rowKey(rows[row]), tab: "tree" });
      return key(
        `series-${i}`,
        rows[row] ? link(label, pick) : label,
        shareOf((one) => one.paths_s[i]),
      );
    });
    byId("trend-detail").replaceChildren(
      make("span", {}, make("strong", { className: "key" }, rangeText(from, to)), ...parts),
      make("span", {}, ...paths),
      ...(this.loop
        ? [make("span", {}, make("span", { className: "words" }, this.iterationsText(from, to)))]
        : []),
    );
  }

  iterationsText(from, to) {
    const middle = (from + to) / 2;
    const holds = (one) => one.from_s <= middle && middle < one.to_s;
    const stretch = this.loop.longest.find(holds) ?? this.loop.stretches.find(holds);
    const { name, is_region: isRegion, iterations: all } = this.loop;
    if (this.chosen === null || !stretch)
      return `${plural(all, "iteration")}, each ${isRegion ? "a visit of" : "ending in"} ${name}. The net time leaves out what comes from threads that had no core.`;
    const { first, iterations, net_s: net, from_s: start, to_s: end } = stretch;
    const which =
      iterations === 1
        ? `Iteration ${first} takes`
        : `Iterations ${first} to ${first + iterations - 1} each take`;
    const held =
      end - start > 1.1 * net
        ? `, and ${duration((end - start) / iterations)} with the time without a core`
        : "";
    return `${which} ${duration(net / iterations)}${held}.`;
  }

  draw() {
    const finding = [report.findings[view.finding]].find((one) => one?.isOfIterations);
    const interval = this.intervals[this.chosen];
    if (interval) this.describe(interval.from_s, interval.to_s);
    else this.describe(finding?.from ?? this.from, finding?.to ?? this.to);
    const { pen, width, height } = paint(this.canvas);
    this.layOut(this.loop ? 3 : 2, width, height);
    this.drawStacks(pen, this.boxes[0], "Kinds of time", (one) =>
      TrendCharts.PARTS.map(([name, colour]) => [palette.kinds[kindNamed(colour)], one[name]]),
    );
    this.drawStacks(pen, this.boxes[1], "Main functions", (one) =>
      one.paths_s.map((ns, i) => [`${palette.series[i]}c0`, ns]),
    );
    if (this.loop) this.drawIterations(pen, this.boxes[2]);
    for (const box of this.boxes) this.drawMarks(pen, box, finding, interval);
  }
}
