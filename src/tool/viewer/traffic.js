"use strict";
// The point-to-point messages that the chosen ranks send: a matrix of their bytes, and their sizes.

class TrafficMatrix {
  static MARGIN = 40;

  constructor() {
    this.canvas = byId("matrix");
    this.chosen = null;
    const { MARGIN } = TrafficMatrix;
    const grid = () => {
      const [columns, lines] = [this.columns, this.groups.length];
      return {
        left: MARGIN,
        top: MARGIN,
        width: this.cell * columns,
        height: this.cell * lines,
        columns,
        lines,
      };
    };
    chooseWith(
      this.canvas,
      grid,
      (to, from) => ((this.chosen = [from, to]), this.draw()),
      (to, from) => this.narrow(from, to),
    );
  }

  narrow(from, to) {
    const groups = [...new Set([this.groups[from], this.groups[to]])].filter(Boolean);
    jumpView({
      ranks: groups
        .map((group) => (group.length > 1 ? `${group[0]}-${group.at(-1)}` : group[0]))
        .join(","),
    });
  }

  drawAxes(pen) {
    const [{ MARGIN }, { cell, groups }] = [TrafficMatrix, this];
    pen.textAlign = "center";
    pen.fillText("to rank", MARGIN + (cell * this.columns) / 2, 9);
    pen.fillText("from", MARGIN / 2 - 4, MARGIN - 11);
    for (let place = 0; place < groups.length; place += roundStep(Math.max(34 / cell, 1))) {
      pen.fillText(groups[place][0], MARGIN + (place + 0.5) * cell, MARGIN - 11);
      pen.fillText(groups[place][0], MARGIN / 2 - 2, MARGIN + (place + 0.5) * cell + 2);
    }
    if (this.columns > groups.length && cell >= 30)
      pen.fillText("other", MARGIN + (groups.length + 0.5) * cell, MARGIN - 11);
  }

  // The receivers that are not among the chosen ranks share a last column.
  draw() {
    if (!totals.sums) return;
    const [{ step, traffic, sizes }, { MARGIN }] = [totals.sums, TrafficMatrix];
    const senders = totals.ranks.filter((rank) => summedLocations([rank]).length > 0);
    const groups = (this.groups = [
      ...groupsOf(
        senders.map((rank) => rank.number),
        step,
      ),
    ]);
    const cells = traffic.map(([from, to, messages, bytes]) => ({
      from,
      to: to < 0 ? groups.length : to,
      messages,
      bytes,
    }));
    const { pen, width, height } = paint(this.canvas);
    const most = mostOf(cells, (one) => one.bytes);
    this.columns = groups.length + cells.some((one) => one.to === groups.length);
    const cell = (this.cell =
      Math.max(Math.min(width, height) - MARGIN - 2, 1) / Math.max(this.columns, 1));
    const side = cell > 8 ? cell - 1 : Math.max(cell, 1);
    this.drawAxes(pen);
    pen.fillStyle = palette.panel;
    pen.fillRect(MARGIN, MARGIN, cell * this.columns, cell * groups.length);
    pen.fillStyle = palette.accent;
    for (const { from, to, bytes } of cells) {
      pen.globalAlpha = 0.18 + (0.82 * bytes) / (most || 1);
      pen.fillRect(MARGIN + to * cell, MARGIN + from * cell, side, side);
    }
    pen.globalAlpha = 1;
    const largest = cells.find((one) => one.bytes === most);
    const isChosen = this.chosen?.[0] < groups.length && this.chosen[1] < this.columns;
    const [from, to] = isChosen ? this.chosen : [largest?.from, largest?.to];
    const { messages = 0, bytes = 0 } =
      cells.find((one) => one.from === from && one.to === to) ?? {};
    if (largest)
      outline(
        pen,
        palette.ink,
        MARGIN + to * cell,
        MARGIN + to * cell + side,
        MARGIN + from * cell - 1,
        side + 2,
      );
    byId("matrix-detail").textContent = largest
      ? `From ${ranksText(groups[from])} to ${groups[to] ? ranksText(groups[to]) : "other ranks"}: ${plural(messages, "message")}, ${size(bytes)}`
      : "These ranks send no point-to-point message in this range.";
    byId("matrix-scale").textContent = largest
      ? `The strongest colour is ${size(most)}. ${step > 1 ? `Each row and column is ${step} ranks. ` : ""}A double click chooses a pair’s ranks.`
      : "";
    const lines = sizes.map(([bits, number, all]) => [
      size(2 ** bits - 1),
      count(number),
      size(all),
    ]);
    byId("sizes").replaceChildren(
      lines.length > 0
        ? plainTable("Message sizes", ["All pairs, by size up to", "Messages", "Bytes"], lines)
        : "",
    );
  }
}
