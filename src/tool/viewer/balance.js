"use strict";
// How the time of each thread splits into kinds. Of many threads, only each rank's first is shown.

class BalanceChart {
  static MOST_THREADS = 256;
  static LEFT = 56;
  static FOOT = 20;

  constructor() {
    this.canvas = byId("bars");
    this.chosen = -1;
    const grid = () => ({
      left: BalanceChart.LEFT,
      top: 0,
      width: this.step * this.bars.length,
      height: 1,
      columns: this.bars.length,
      lines: 1,
    });
    chooseWith(
      this.canvas,
      grid,
      (place) => ((this.chosen = place), this.draw()),
      (place) => this.show(place),
    );
  }

  show(place) {
    if (this.bars[place]) app.timeline.reveal(this.bars[place].location.id);
  }

  // A bar that stands for several ranks shows the one that works most, so that it is not hidden.
  findBars(most) {
    const threads = totals.ranks.map((rank) =>
      rank.locations.filter((one) => one.counts && totals.sums.locations.has(one.id)),
    );
    const all =
      threads.flat().length <= BalanceChart.MOST_THREADS
        ? threads.flat()
        : threads.flatMap((own) => own.slice(0, 1));
    const bars = all.map((location) => ({ location, ...totals.sums.locations.get(location.id) }));
    const weight = (bar) =>
      marks.query ? bar.marked : sumOf(RowLayout.ORDERS.working, (kind) => bar.kinds[kind]);
    const heaviest = (list) =>
      list.reduce((best, bar) => (weight(bar) > weight(best) ? bar : best));
    this.each = Math.ceil(bars.length / most) || 1;
    this.bars = [...groupsOf(bars, this.each)].map((list) => ({
      ...heaviest(list),
      first: list[0].location,
    }));
    return this.bars.length > 0 ? this.bars.indexOf(heaviest(this.bars)) : -1;
  }

  describe(place) {
    const { location, kinds, marked } = this.bars[place];
    const parts = [...kinds.keys()]
      .filter((kind) => kinds[kind] >= 0.5)
      .map((kind) => {
        const key = kindKey(kind);
        key.append(` ${duration(Math.round(kinds[kind]))}`);
        return key;
      });
    const found = marks.query
      ? [
          make(
            "span",
            { className: "key" },
            swatch("var(--ink)"),
            `In the search ${duration(marked)}`,
          ),
        ]
      : [];
    const among = this.each > 1 ? ` (the busiest of ${this.each} ranks)` : "";
    byId("balance-detail").replaceChildren(
      link(location.name, () => this.show(place)),
      `${among}: `,
      ...parts,
      ...found,
    );
  }

  draw() {
    if (!totals.sums) return;
    const { pen, width, height } = paint(this.canvas);
    const { LEFT, FOOT } = BalanceChart;
    const heaviest = this.findBars(Math.max(Math.floor((width - LEFT) / 2), 1));
    const [foot, longest] = [height - FOOT, mostOf(this.bars, (bar) => sumOf(bar.kinds)) || 1];
    const heightOf = (ns) => ((foot - 10) * ns) / longest;
    const step = (this.step = Math.min((width - LEFT) / this.bars.length, 110));
    const chosen = this.chosen in this.bars ? this.chosen : heaviest;
    const tick = roundStep(longest / 4);
    for (let ns = 0; ns <= longest; ns += tick) {
      pen.fillStyle = palette.rule;
      pen.fillRect(LEFT - 4, Math.round(foot - heightOf(ns)), width, 1);
      pen.fillStyle = palette.quiet;
      pen.fillText(duration(ns), 0, foot - heightOf(ns));
    }
    pen.textAlign = "center";
    this.bars.forEach(({ first: location, kinds, marked }, place) => {
      const left = Math.round(LEFT + place * step);
      const wide =
        step > 5 ? Math.round(0.84 * step) : Math.round(LEFT + (place + 1) * step) - left;
      let top = foot;
      for (const kind of Strips.ORDER) {
        pen.fillStyle = palette.kinds[kind];
        pen.fillRect(left, (top -= heightOf(kinds[kind])), wide, heightOf(kinds[kind]));
      }
      pen.fillStyle = palette.ink;
      pen.fillRect(
        left + wide / 3,
        foot - heightOf(marked),
        Math.max(wide / 3, 1),
        heightOf(marked),
      );
      if (place === chosen) outline(pen, palette.ink, left, left + wide, top - 1, foot - top + 2);
      pen.fillStyle = palette.quiet;
      const suffix =
        location.process > 0
          ? `p${location.process}`
          : location.thread > 0
            ? `.${location.thread}`
            : "";
      if (place % Math.ceil(44 / step) === 0)
        pen.fillText(`${location.rank}${suffix}`, left + wide / 2, foot + 12);
    });
    if (chosen >= 0) this.describe(chosen);
  }
}
