"use strict";
// The timeline's cursor, which the pointer and the keys move: what is under it, and picking that.

const waitText = ({ state, awaited }) =>
  `${trace.waitStates[state]}, for ${awaited < 0 ? "a holder that the trace lacks" : locationName(awaited)}`;

const messageTitle = ({ sender, receiver }) =>
  `From ${sender < 0 ? "an unknown sender" : locationName(sender)} to ${receiver < 0 ? "no known receiver" : locationName(receiver)}`;

function showCursorLine(x) {
  const left =
    byId("lanes").getBoundingClientRect().left - byId("timeline").getBoundingClientRect().left;
  byId("cursor").hidden = x === null;
  if (x === null) return;
  const scale = scaleOf(view.from, view.to, byId("lanes").clientWidth);
  byId("cursor").style.left = `${left + x}px`;
  byId("cursor").dataset.time = instant(scale.time(x), scale.perPixel);
  byId("cursor").classList.toggle("on-right", x > scale.width - 110);
}

class TimelineCursor {
  constructor(timeline) {
    this.timeline = timeline;
    this.point = null; // on the canvas
    this.canvas = byId("lanes");
    const hover = (point) => this.moveTo(point);
    const leave = () => this.moveTo(null);
    new TimeGestures(this.canvas, {
      hover,
      leave,
      tap: (point) => this.pick(point),
      doubleTap: (point) => this.zoomTo(point),
      scroller: byId("scroller"),
    });
    new TimeGestures(byId("time-axis"), {
      hover: ({ x }) => showCursorLine(x),
      leave: () => showCursorLine(null),
      choosesRange: true,
    });
    this.canvas.addEventListener("keydown", (event) => this.press(event));
    this.canvas.addEventListener("blur", leave);
  }

  // Gives the row, its line or -1 for its strip, and the message, call or span that is there.
  targetAt({ x, y, isFinger, isByKey }) {
    const { layout, scale, arrows, scrollTop } = this.timeline;
    const [row, time] = [layout.rowAt(y + scrollTop), scale.time(x)];
    if (!row) return null;
    const line = Math.floor((y + scrollTop - layout.topOf(row, 0)) / layout.lineHeight);
    const target = {
      row,
      time,
      line: clamp(line, -1, row.lines - 1),
      lanes: this.timeline.lanesOf(row),
    };
    if (target.line >= 0)
      target.call = itemAt(
        target.lanes[0]?.lines[target.line],
        time,
        (isFinger ? 12 : 4) * scale.perPixel,
      );
    // Among many arrows, or under the one that is picked already, the call is what is meant.
    const near = isByKey ? [] : messagesNear(arrows, x, y, isFinger ? 8 : 3);
    const isOverCall = target.call || (line < 0 && row.drawn.length === 1);
    const yields = near.length > 2 || (near.length > 0 && messageKey(near[0]) === view.pick);
    target.message = isOverCall && yields ? null : near[0];
    return target;
  }

  static describeStrip({ row, time, lanes }) {
    const spans = lanes.map((lane) => itemAt(lane.spans, time)).filter(Boolean);
    const [span] = spans;
    if (!span) return null;
    if (row.drawn.length === 1 && !span.shares)
      return [
        span.path.label,
        span.wait ? waitText(span.wait) : KINDS[span.kind].title,
        row.drawn[0].name,
      ];
    const shares = KINDS.map((_, kind) => [
      kind,
      sumOf(spans, (one) => shareOf(one, kind)) / lanes.length,
    ]);
    const notable = shares.filter(([, share]) => share >= 0.005).sort((a, b) => b[1] - a[1]);
    return [
      row.drawn.length === 1
        ? `${row.drawn[0].name}: many short calls`
        : `${row.label}: ${plural(row.drawn.length, "thread")}`,
      ...notable.map(([kind, share]) => `${percent(share)} ${KINDS[kind].title}`),
    ];
  }

  static describe(target) {
    const { message, call, row, line, lanes, time } = target;
    if (message) return [messageTitle(message), `${exact(message.bytes)} B, tag ${message.tag}`];
    if (!call) return line < 0 ? TimelineCursor.describeStrip(target) : null;
    const span = itemAt(lanes[0].spans, time);
    const length = `${call.path.isFrame ? "About " : ""}${duration(call.to - call.from)}`;
    return [
      call.path.label,
      `${length} on ${row.location.name}${call.path.where ? `, ${call.path.where}` : ""}`,
      call.path.parent?.isFrame && `In ${call.path.parent.label}`,
      span?.wait && span.path === call.path && waitText(span.wait),
    ];
  }

  moveTo(point) {
    this.point = point;
    this.refresh();
  }

  refresh() {
    const { point } = this;
    if (!point && !this.isShown) return;
    const [target, box] = [point && this.targetAt(point), this.canvas.getBoundingClientRect()];
    this.isShown = point !== null;
    showCursorLine(point?.x ?? null);
    showTooltip(target && TimelineCursor.describe(target), box.left + point?.x, box.top + point?.y);
    byId("cursor").classList.toggle("by-key", Boolean(point?.isByKey));
    byId("cursor").style.setProperty(
      "--at",
      `${box.top + point?.y - byId("cursor").getBoundingClientRect().top}px`,
    );
  }

  // A strip shows the innermost call. One of several threads opens instead.
  pick(point) {
    const { message, call, row, line, time } = this.targetAt(point) ?? {};
    if (message) changeView({ pick: messageKey(message) });
    else if (call) changeView({ pick: callKey(row.location.id, call.from, call.depth) });
    else if (!row || line >= 0) changeView({ pick: "" });
    else if (row.drawn.length === 1)
      changeView({ pick: callKey(row.drawn[0].id, Math.floor(time)) });
    else if (!row.isOpen) this.timeline.fold(row);
  }

  async zoomTo(point) {
    const target = this.targetAt(point);
    if (target?.call || target?.message || target?.row.drawn.length === 1)
      await whileBusy(zoomToSelection);
    else zoomView(1 / 4, this.timeline.scale.time(point.x));
  }

  stepAcross(point, direction, isByCall) {
    const { scale } = this.timeline;
    const { lanes, line, time } = this.targetAt(point) ?? {};
    const list = (line < 0 ? lanes[0]?.spans : lanes?.[0]?.lines[line]) ?? [];
    const place = placeBefore(list, time);
    const next =
      isByCall && list[direction < 0 && time >= list[place]?.to ? place : place + direction];
    const x = next ? scale.x((next.from + next.to) / 2) : point.x + (direction * scale.width) / 40;
    point.x = clamp(x, 0.05 * scale.width, 0.95 * scale.width);
    const wanted = scale.time(x);
    panView((x - point.x) * scale.perPixel);
    point.x = clamp(this.timeline.scale.x(wanted), 0, scale.width - 1);
  }

  stepDown(point, direction) {
    const { layout } = this.timeline;
    let { row, line } = this.targetAt(point) ?? { row: layout.rows[0], line: -1 - direction };
    line += direction;
    if (line < -1 || line >= row.lines) {
      const next = layout.rows[row.index + direction];
      if (!next) return;
      [row, line] = [next, direction > 0 ? -1 : next.lines - 1];
    }
    const y = layout.topOf(row, line) + (line < 0 ? row.strip : layout.lineHeight) / 2;
    this.timeline.scrollInto(y - layout.lineHeight, y + layout.lineHeight);
    point.y = y - this.timeline.scrollTop;
  }

  press(event) {
    const { scale } = this.timeline;
    const point = { ...(this.point ?? { x: scale.width / 2, y: 2 }), isByKey: true };
    const zoomIn = () => zoomView(1 / 2, scale.time(point.x));
    const zoomOut = () => zoomView(2, scale.time(point.x));
    const action = {
      "+": zoomIn,
      "=": zoomIn,
      w: zoomIn,
      "-": zoomOut,
      s: zoomOut,
      a: () => panView((view.from - view.to) / 4),
      d: () => panView((view.to - view.from) / 4),
      f: () => whileBusy(zoomToSelection),
      home: () => jumpView({ from: FIRST_VIEW.from, to: FIRST_VIEW.to }),
      arrowleft: () => this.stepAcross(point, -1, event.shiftKey),
      arrowright: () => this.stepAcross(point, 1, event.shiftKey),
      arrowup: () => this.stepDown(point, -1),
      arrowdown: () => this.stepDown(point, 1),
      enter: () => this.pick(point),

      " ": () => this.targetAt(point) && this.timeline.fold(this.targetAt(point).row),
    }[event.key.toLowerCase()];
    if (!action || event.ctrlKey || event.metaKey || event.altKey) return;
    event.preventDefault();
    action();
    this.moveTo(point);
  }
}
