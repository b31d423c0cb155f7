"use strict";
/* global rows, byId, make, duration, count, pathText, colour, paint, onLayout, decode, placeBefore */
/* exported Timeline */

class Timeline {
  static MARGIN = 120;
  static MOST_ARROWS = 1500;
  static NARROWEST_NS = 100;

  constructor(data) {
    this.data = data;
    this.lanes = data.lanes.map((lane) => ({
      name: lane.name,
      ...decode(lane.points, data.stepNs),
    }));
    this.laneHeight = Math.max(1, Math.min(28, Math.floor(560 / this.lanes.length)));
    this.whole = [data.fromNs, Math.max(data.toNs, data.fromNs + Timeline.NARROWEST_NS)];
    [this.from, this.to] = this.whole;
    this.lane = 0;
    this.followers = [];
    this.canvas = byId("lanes");
    this.listenToKeys();
    this.listenToPointer();
    onLayout(() => this.draw());
  }

  get span() {
    return this.to - this.from;
  }

  xOf(ns) {
    return Timeline.MARGIN + ((ns - this.from) / this.span) * this.width;
  }

  timeAt(x) {
    return this.from + (Math.max(0, x - Timeline.MARGIN) / this.width) * this.span;
  }

  show(from, span) {
    const [start, end] = this.whole;
    span = Math.min(Math.max(span, Timeline.NARROWEST_NS), end - start);
    this.from = Math.max(start, Math.min(from, end - span));
    this.to = this.from + span;
    this.draw();
    this.followers.forEach((follower) => follower());
  }

  zoom(factor, around = this.from + this.span / 2) {
    this.show(around - (around - this.from) * factor, this.span * factor);
  }

  listenToKeys() {
    const choose = (step) =>
      (this.lane = Math.max(0, Math.min(this.lanes.length - 1, this.lane + step)));
    const actions = {
      "+": () => this.zoom(0.5),
      "=": () => this.zoom(0.5),
      "-": () => this.zoom(2),
      Home: () => this.show(0, Infinity),
      ArrowLeft: () => this.show(this.from - this.span / 8, this.span),
      ArrowRight: () => this.show(this.from + this.span / 8, this.span),
      ArrowUp: () => choose(-1),
      ArrowDown: () => choose(1),
    };
    this.canvas.addEventListener("keydown", (event) => {
      if (!actions[event.key] || event.ctrlKey || event.metaKey || event.altKey) return;
      event.preventDefault();
      actions[event.key]();
      this.describe(this.lane, this.from + this.span / 2);
    });
    byId("zoom-in").addEventListener("click", actions["+"]);
    byId("zoom-out").addEventListener("click", actions["-"]);
    byId("zoom-all").addEventListener("click", actions.Home);
    byId("show-messages").addEventListener("input", () => this.draw());
  }

  listenToPointer() {
    let grip = null;
    this.canvas.addEventListener("pointerdown", (event) => {
      grip = event.offsetX;
      this.canvas.setPointerCapture(event.pointerId);
    });
    this.canvas.addEventListener("pointermove", (event) => {
      this.describe(Math.floor(event.offsetY / this.laneHeight), this.timeAt(event.offsetX));
      if (grip === null) return;
      const pen = this.draw();
      pen.globalAlpha = 0.25;
      pen.fillStyle = colour("accent");
      pen.fillRect(grip, 0, event.offsetX - grip, this.canvas.clientHeight);
    });
    this.canvas.addEventListener("pointerup", (event) => {
      const [from, to] = [grip ?? event.offsetX, event.offsetX].sort((a, b) => a - b);
      grip = null;
      if (to - from > 3) this.show(this.timeAt(from), this.timeAt(to) - this.timeAt(from));
      else this.draw();
    });
    this.canvas.addEventListener("wheel", (event) => {
      if (!event.ctrlKey) return;
      event.preventDefault();
      this.zoom(event.deltaY < 0 ? 0.7 : 1 / 0.7, this.timeAt(event.offsetX));
    });
  }

  describe(number, ns) {
    const lane = this.lanes[number];
    if (!lane) return;
    const place = placeBefore(lane.times, ns);
    const row = rows[lane.values[place]];
    const lasts = row && this.data.stepNs === 1 && place + 1 < lane.times.length;
    const length = lasts
      ? `, for ${duration((lane.times[place + 1] - lane.times[place]) / 1e9)}`
      : "";
    byId("timeline-detail").textContent =
      `${lane.name} at ${this.timeText(ns)}: ${row ? pathText(row) : "not running"}${length}`;
  }

  timeText(ns) {
    return `${(ns / 1e9).toFixed(Math.max(0, Math.min(9, Math.ceil(11.5 - Math.log10(this.span)))))} s`;
  }

  // The program's own regions differ a little in brightness, so that neighbours can be told apart.
  shades() {
    const parts = (name) => [1, 3, 5].map((at) => parseInt(colour(name).slice(at, at + 2), 16));
    const kinds = Object.fromEntries(
      ["user", "root", "mpi", "thread", "io"].map((kind) => [kind, parts(kind)]),
    );
    return rows.map((row) =>
      kinds[row.kind].map((part) => part + (row.kind === "user" ? 16 * ((row.id % 5) - 2) : 0)),
    );
  }

  // A pixel mixes the colours of all that happens in it.
  paintLane(lane, shades, pixels) {
    const sums = new Float32Array(4 * this.width);
    const xOf = (ns) => Math.max(0, Math.min(this.width, this.xOf(ns) - Timeline.MARGIN));
    for (let i = Math.max(0, placeBefore(lane.times, this.from)); lane.times[i] < this.to; i++) {
      const shade = shades[lane.values[i]];
      const [left, right] = [xOf(lane.times[i]), xOf(lane.times[i + 1] ?? this.to)];
      for (let x = Math.floor(left); shade && x < right; x++) {
        const cover = Math.min(right, x + 1) - Math.max(left, x);
        for (let part = 0; part < 3; part++) sums[4 * x + part] += cover * shade[part];
        sums[4 * x + 3] += cover;
      }
    }
    for (let at = 0; at < sums.length; at += 4) {
      for (let part = 0; part < 3; part++) pixels[at + part] = sums[at + part] / sums[at + 3];
      pixels[at + 3] = 255 * sums[at + 3];
    }
  }

  drawLanes(pen) {
    const image = new ImageData(this.width, this.lanes.length);
    const small = make("canvas", { width: image.width, height: image.height });
    const shades = this.shades();
    this.lanes.forEach((lane, i) =>
      this.paintLane(lane, shades, image.data.subarray(4 * i * this.width)),
    );
    small.getContext("2d").putImageData(image, 0, 0);
    pen.imageSmoothingEnabled = false;
    pen.drawImage(small, Timeline.MARGIN, 0, this.width, this.lanes.length * this.laneHeight);
  }

  drawNames(pen) {
    const every = Math.ceil(14 / this.laneHeight);
    const [quiet, ink] = [colour("quiet"), colour("ink")];
    this.lanes.forEach((lane, i) => {
      const y = Math.max(7, (i + 0.5) * this.laneHeight);
      pen.fillStyle = quiet;
      if (i % (every > 1 ? 2 * every : 1) === 0) pen.fillText(lane.name, 0, y, Timeline.MARGIN - 6);
      if (this.laneHeight >= 6)
        pen.clearRect(Timeline.MARGIN, (i + 1) * this.laneHeight - 1, this.width, 1);
      pen.fillStyle = ink;
      for (
        let k = Math.max(0, placeBefore(lane.times, this.from));
        every === 1 && lane.times[k] < this.to;
        k++
      ) {
        const left = Math.max(Timeline.MARGIN, this.xOf(lane.times[k]));
        const room = this.xOf(Math.min(this.to, lane.times[k + 1] ?? this.to)) - left - 6;
        const name = rows[lane.values[k]]?.name;
        if (name && room > 20 && pen.measureText(name).width < room)
          pen.fillText(name, left + 3, y);
      }
    });
  }

  // Gives how many of those in view it has drawn one of.
  drawMessages(pen) {
    const list = this.data.messages;
    const inView = [];
    for (let i = 0; i < list.length; i += 4) {
      if (list[i + 2] <= this.to && list[i + 2] + list[i + 3] >= this.from) inView.push(i);
    }
    const every = Math.ceil(inView.length / Timeline.MOST_ARROWS);
    pen.save();
    pen.beginPath();
    pen.rect(Timeline.MARGIN, 0, this.width, this.canvas.clientHeight);
    pen.clip();
    pen.beginPath();
    pen.strokeStyle = pen.fillStyle = colour("ink");
    pen.globalAlpha = Math.max(0.12, Math.min(0.8, 60 / inView.length));
    for (const i of inView.filter(
      (place) => Math.imul(place, 0x9e3779b1) >>> 8 < 2 ** 24 / every,
    )) {
      const [x, y] = [this.xOf(list[i + 2] + list[i + 3]), (list[i + 1] + 0.5) * this.laneHeight];
      pen.moveTo(this.xOf(list[i + 2]), (list[i] + 0.5) * this.laneHeight);
      pen.lineTo(x, y);
      pen.fillRect(x - 2, y - 2, 4, 4);
    }
    pen.stroke();
    pen.restore();
    return every;
  }

  drawAxis() {
    const { pen } = paint(byId("time-axis"), 20);
    const rough = this.span / (this.width / 130);
    const power = 10 ** Math.floor(Math.log10(rough));
    const step = power * [1, 2, 5, 10].find((factor) => power * factor >= rough);
    const digits = Math.max(0, 9 - Math.floor(Math.log10(step)));
    for (let tick = Math.ceil(this.from / step); tick * step <= this.to; tick++) {
      pen.fillRect(this.xOf(tick * step), 4, 1, 16);
      pen.fillText(`${((tick * step) / 1e9).toFixed(digits)} s`, this.xOf(tick * step) + 4, 10);
    }
  }

  explain(oneArrowIn) {
    const { stepNs, lanesLeftOut, messages, messageCount } = this.data;
    const kept = messages.length / 4;
    byId("timeline-note").textContent = [
      stepNs > 1 && `Summarised: each row shows what it was doing every ${duration(stepNs / 1e9)}.`,
      kept < messageCount && `The page has ${count(kept)} of ${count(messageCount)} messages.`,
      (stepNs > 1 || kept < messageCount) &&
        "For all detail, make a page of a shorter time with --from and --to.",
      lanesLeftOut > 0 && `${count(lanesLeftOut)} more rows are left out; choose one with --rank.`,
      oneArrowIn > 1 && `At this zoom, one in ${oneArrowIn} of the page's messages is drawn.`,
    ]
      .filter(Boolean)
      .join(" ");
  }

  draw() {
    const { pen, width } = paint(this.canvas, Math.max(14, this.lanes.length * this.laneHeight));
    this.width = Math.max(1, width - Timeline.MARGIN);
    this.drawLanes(pen);
    this.drawNames(pen);
    this.drawAxis();
    this.explain(byId("show-messages").checked ? this.drawMessages(pen) : 1);
    byId("time-range").textContent = `${this.timeText(this.from)} to ${this.timeText(this.to)}`;
    return pen;
  }
}
