"use strict";
// The time axis, and the overview of all time above it.

function ticksOf(scale) {
  const room = 30 + 6.5 * instant(scale.to, 100 * scale.perPixel).length;
  const step = Math.max(roundStep(room * scale.perPixel), 1);
  const ticks = [];
  for (let ns = Math.ceil(scale.from / step) * step; ns <= scale.to; ns += step)
    ticks.push({ x: Math.round(scale.x(ns)), text: instant(ns, step) });
  return ticks;
}

function drawAxis(scale) {
  const { pen, width, height } = paint(byId("time-axis"));
  for (const { x, text } of ticksOf(scale)) {
    pen.fillRect(x, 4, 1, height);
    if (x + 4 + pen.measureText(text).width < width) pen.fillText(text, x + 4, height / 2 + 1);
  }
}

class Overview {
  constructor() {
    const canvas = (this.canvas = byId("overview"));
    const load = coalesced(() => this.load());
    const draw = coalesced(() => this.draw(), nextFrame);
    this.lanes = [];
    this.redraw = draw;
    onView("ranks", load);
    onView("from to", draw);
    onView("search", () => ((this.image = null), draw()));
    onLayout(canvas, () => ((this.image = null), draw()));
    canvas.addEventListener("pointerdown", (event) => this.grab(event));
    canvas.addEventListener("pointermove", (event) => this.drag(event));
    load();
  }

  get scale() {
    return scaleOf(FIRST_VIEW.from, FIRST_VIEW.to, this.canvas.clientWidth);
  }

  async load() {
    const { from, to } = FIRST_VIEW;
    const counted = chosenRanks().flatMap((rank) => rank.locations.filter((one) => one.counts));
    const lanes = [{ locations: idsOf(counted), depth: 0 }];
    [this.lanes] = await source.lanes({ from, to, cell: Math.ceil((to - from) / 600), lanes });
    this.image = null;
    this.redraw();
  }

  draw() {
    const [{ pen, width, height }, { scale }] = [paint(this.canvas), this];
    if (!this.image)
      new Strips(scale, (this.image = new Pixels(width, height))).add(this.lanes, 0, height, false);
    this.image.draw(pen);
    if (view.to - view.from === scale.to - scale.from) return;
    const left = Math.min(scale.x(view.from), width - 3);
    const right = Math.max(scale.x(view.to), left + 3);
    pen.fillStyle = palette.paper;
    pen.globalAlpha = 0.6;
    pen.fillRect(0, 0, left, height);
    pen.fillRect(right, 0, width, height);
    pen.globalAlpha = 1;
    outline(pen, palette.accent, left, right, 0, height);
  }

  // Dragging moves the range. While that is all time, it draws a new one.
  grab(event) {
    const ns = this.scale.time(event.offsetX);
    const isAll = view.to - view.from === FIRST_VIEW.to - FIRST_VIEW.from;
    const middle = (view.from + view.to) / 2;
    this.canvas.setPointerCapture(event.pointerId);
    this.grip = isAll
      ? { start: ns }
      : { offset: ns >= view.from && ns <= view.to ? ns - middle : 0 };
    if (!isAll) this.drag(event);
  }

  drag(event) {
    if (!this.canvas.hasPointerCapture(event.pointerId)) return;
    const [ns, { start, offset }] = [this.scale.time(event.offsetX), this.grip];
    if (start === undefined) panView(ns - offset - (view.from + view.to) / 2);
    else if (Math.abs(ns - start) > 3 * this.scale.perPixel)
      changeView({ from: Math.min(start, ns), to: Math.max(start, ns) });
  }
}
