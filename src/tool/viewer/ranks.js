"use strict";
/* global byId, make, duration, size, count, ranksText, colour, paint, onLayout, chooseWith */
/* exported showBalance, showMessages */

function showBalance(bars) {
  const [MARGIN, HEIGHT, FOOT] = [60, 200, 20];
  const longest =
    Math.max(...bars.map(([, , useful, mpi, waiting]) => useful + mpi + waiting)) || 1;
  const describe = ([first, last, useful, mpi, waiting]) =>
    (byId("balance-detail").textContent =
      `${ranksText(first, last)}: ${duration(useful)} computing, ${duration(mpi)} in MPI, ${duration(waiting)} waiting`);

  onLayout(() => {
    const { pen, width } = paint(byId("bars"), HEIGHT + FOOT);
    const step = (width - MARGIN) / bars.length;
    const barWidth = step > 6 ? Math.min(0.85 * step, 120) : Math.ceil(step);
    const shades = ["user", "mpi", "waiting", "quiet"].map(colour);
    pen.fillText(duration(longest), 0, 7);
    pen.fillText("0", 0, HEIGHT - 5);
    pen.textAlign = "center";
    bars.forEach(([first, , ...times], place) => {
      const middle = MARGIN + (place + 0.5) * step;
      let top = HEIGHT;
      times.forEach((seconds, part) => {
        const height = (HEIGHT * seconds) / longest;
        pen.fillStyle = shades[part];
        pen.fillRect(Math.floor(middle - barWidth / 2), (top -= height), barWidth, height);
      });
      pen.fillStyle = shades[3];
      if (place % Math.ceil(50 / step) === 0) pen.fillText(first, middle, HEIGHT + 12);
    });
  });
  chooseWith(byId("bars"), bars.length, 1, MARGIN, (place) => describe(bars[place]));
  describe(bars.reduce((busiest, bar) => (bar[2] > busiest[2] ? bar : busiest)));
  if (bars[0][1] > bars[0][0])
    byId("balance-note").textContent = "Summarised: each bar is the mean of several ranks.";
}

function showMessages({ ranks, step, side, cells }, sizes) {
  const MARGIN = 44;
  const most = Math.max(...cells.map(([, bytes]) => bytes));
  const group = (place) => ranksText(place * step, Math.min(ranks, (place + 1) * step) - 1);

  onLayout(() => {
    const { pen, width } = paint(byId("matrix"), byId("matrix").clientWidth);
    const cell = (width - MARGIN) / side;
    pen.textAlign = "center";
    pen.fillText("to rank", MARGIN + (width - MARGIN) / 2, 10);
    pen.fillText("from", MARGIN / 2, MARGIN - 12);
    for (let place = 0; place < side; place += Math.ceil(40 / cell)) {
      pen.fillText(place * step, MARGIN + (place + 0.5) * cell, MARGIN - 12);
      pen.fillText(place * step, MARGIN / 2, MARGIN + (place + 0.5) * cell + 4);
    }
    pen.fillStyle = colour("panel");
    pen.fillRect(MARGIN, MARGIN, width, width);
    pen.fillStyle = colour("accent");
    cells.forEach(([messages, bytes], place) => {
      pen.globalAlpha = messages ? 0.15 + (0.85 * bytes) / (most || 1) : 0;
      pen.fillRect(
        MARGIN + (place % side) * cell,
        MARGIN + Math.floor(place / side) * cell,
        cell,
        cell,
      );
    });
  });
  chooseWith(byId("matrix"), side, side, MARGIN, (to, from) => {
    const [messages, bytes] = cells[from * side + to];
    byId("matrix-detail").textContent =
      `${group(from)} to ${group(to)}: ${count(messages)} message${messages === 1 ? "" : "s"}, ${size(bytes)}`;
  });
  byId("matrix-scale").textContent =
    `Bytes of point-to-point messages; the strongest is ${size(most)}.`;
  if (step > 1)
    byId("matrix-note").textContent = `Summarised: each row and column is ${step} ranks.`;
  for (const one of sizes) {
    const texts = [size(one.up_to_bytes), count(one.messages), size(one.bytes)];
    byId("sizes").append(make("tr", {}, ...texts.map((text) => make("td", {}, text))));
  }
}
