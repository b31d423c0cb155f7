"use strict";
// Zooming and panning by mouse, wheel and fingers, on any canvas that shows the view's range.

class TimeGestures {
  static LEAST_DRAG = 4;
  static DOUBLE_TAP_MS = 350;

  // The handlers get a point of the canvas. `choosesRange` makes a plain drag do that, and
  // `scroller` follows one that goes up or down.
  constructor(canvas, { hover, leave, tap, doubleTap, choosesRange, scroller }) {
    Object.assign(this, { canvas, hover, tap, choosesRange, scroller });
    this.pointers = new Map();
    canvas.addEventListener("wheel", (event) => this.turn(event), { passive: false });
    canvas.addEventListener("pointerdown", (event) => this.press(event));
    canvas.addEventListener("pointermove", (event) => this.move(event));
    canvas.addEventListener("pointerup", (event) => this.release(event));
    canvas.addEventListener("pointercancel", (event) => this.forget(event));
    canvas.addEventListener("pointerleave", () => leave?.());
    canvas.addEventListener("dblclick", (event) => doubleTap?.(this.pointOf(event)));
    this.leave = leave;
  }

  get scale() {
    return scaleOf(view.from, view.to, this.canvas.clientWidth);
  }

  pointOf(event) {
    const box = this.canvas.getBoundingClientRect();
    return {
      x: event.clientX - box.left,
      y: event.clientY - box.top,
      isFinger: event.pointerType === "touch",
    };
  }

  turn(event) {
    const unit = event.deltaMode === WheelEvent.DOM_DELTA_PIXEL ? 1 : 30;
    const [across, along] = [event.deltaX * unit, event.deltaY * unit];
    event.preventDefault();
    if (event.shiftKey || Math.abs(across) > Math.abs(along))
      panView((across || along) * this.scale.perPixel);
    else
      zoomView(
        2 ** clamp(along / (event.ctrlKey ? 60 : 200), -1, 1),
        this.scale.time(this.pointOf(event).x),
      );
    this.hover?.(this.pointOf(event));
  }

  // Each pointer holds on to the time at which it was when the last one came or went.
  grip() {
    for (const pointer of this.pointers.values()) pointer.time = this.scale.time(pointer.x);
  }

  press(event) {
    if (event.button !== 0) return;
    const point = this.pointOf(event);
    this.canvas.setPointerCapture(event.pointerId);
    this.pointers.set(event.pointerId, { ...point });
    this.start = { ...point, scrollTop: this.scroller?.scrollTop };
    this.isDrag = this.pointers.size > 1;
    this.isRange = this.pointers.size === 1 && (this.choosesRange || event.shiftKey);
    this.grip();
  }

  move(event) {
    const point = this.pointOf(event);
    if (!this.pointers.has(event.pointerId)) return this.hover?.(point);
    Object.assign(this.pointers.get(event.pointerId), point);
    const distance = Math.hypot(point.x - this.start.x, point.y - this.start.y);
    this.isDrag ||= distance > TimeGestures.LEAST_DRAG * (point.isFinger ? 2.5 : 1);
    if (!this.isDrag) return;
    this.leave?.();
    if (this.isRange) return this.showRange(this.start.x, clamp(point.x, 0, this.scale.width));

    const [one, other] = this.pointers.values();
    const spread = other ? Math.max(Math.abs(one.x - other.x), 10) : 0;
    const perPixel = other ? Math.abs(one.time - other.time) / spread : this.scale.perPixel;
    const from = other
      ? (one.time + other.time - (one.x + other.x) * perPixel) / 2
      : one.time - one.x * perPixel;
    changeView({ from, to: from + perPixel * this.scale.width });
    if (this.scroller && !point.isFinger)
      this.scroller.scrollTop = this.start.scrollTop - (point.y - this.start.y);
  }

  showRange(one, other) {
    const left =
      this.canvas.getBoundingClientRect().left - byId("timeline").getBoundingClientRect().left;
    byId("dragged").hidden = false;
    byId("dragged").textContent = duration(Math.abs(one - other) * this.scale.perPixel);
    Object.assign(byId("dragged").style, {
      left: `${left + Math.min(one, other)}px`,
      width: `${Math.abs(one - other)}px`,
    });
  }

  release(event) {
    if (!this.pointers.has(event.pointerId)) return;
    const point = this.pointOf(event);
    const times = [this.start.x, clamp(point.x, 0, this.scale.width)].map(this.scale.time);
    this.forget(event);
    if (!this.isDrag) this.tapUnlessSecond(point, event.timeStamp);
    else if (this.isRange && times[0] !== times[1])
      jumpView({ from: Math.min(...times), to: Math.max(...times) });
  }

  // The second click of a double click must not undo the first.
  tapUnlessSecond(point, time) {
    const { x, y, time: before } = this.lastTap ?? {};
    this.lastTap = { ...point, time };
    if (!(time - before < TimeGestures.DOUBLE_TAP_MS && Math.hypot(point.x - x, point.y - y) < 4))
      this.tap?.(point);
  }

  forget(event) {
    this.pointers.delete(event.pointerId);
    byId("dragged").hidden = true;
    this.grip();
  }
}
