"use strict";
// Draws strips, in which each column of pixels is split among the kinds of time that it covers.
// A scale has a range `from` and `to`, a `width` in pixels, and `x` to place a time.

const scaleOf = (from, to, width) => ({
  from,
  to,
  width,
  perPixel: (to - from) / width,
  x: (ns) => ((ns - from) * width) / (to - from),
  time: (x) => from + (x * (to - from)) / width,
});

class Strips {
  static FOUND = CRITICAL + 1;
  static SHADE = CRITICAL + 2;
  static STRIDE = CRITICAL + 3;
  static THINNEST_STACKED = 13;

  // From the bottom up, so that waiting hangs from the top.
  static ORDER = [...KINDS.keys()].sort((a, b) => isWaiting(a) - isWaiting(b));

  constructor(scale, pixels) {
    Object.assign(this, { scale, pixels });
    this.columns = new Float32Array(scale.width * Strips.STRIDE);
    this.seen = new Set(); // kinds
  }

  addSpan(span, weight, hasShades) {
    const { columns, scale } = this;
    const [left, right] = [
      Math.max(scale.x(span.from), 0),
      Math.min(scale.x(span.to), scale.width),
    ];
    const found = isFound(span.path);
    for (let x = Math.floor(left); x < right; x++) {
      const part = weight * (Math.min(right, x + 1) - Math.max(left, x));
      const at = x * Strips.STRIDE;
      if (span.shares) {
        for (let kind = 0; kind <= CRITICAL; kind++) columns[at + kind] += part * span.shares[kind];
      } else {
        columns[at + span.kind] += part;
        if (span.isCritical) columns[at + CRITICAL] += part;
        if (hasShades && part > 0.5) columns[at + Strips.SHADE] = span.path.shade;
      }
      if (found) columns[at + Strips.FOUND] += part;
    }
  }

  colourAt(at, kind) {
    return this.pixels.colourOf(kind, this.columns[at + Strips.SHADE]);
  }

  stackKinds(x, top, height, strength) {
    const at = x * Strips.STRIDE;
    let [share, bottom] = [0, top + height];
    for (const kind of Strips.ORDER) {
      if (this.columns[at + kind] === 0) continue;
      const edge =
        top + height - Math.round(Math.min((share += this.columns[at + kind]), 1) * height);
      this.pixels.fill(x, x + 1, edge, bottom, this.colourAt(at, kind), strength);
      if (edge < bottom) this.seen.add(kind);
      bottom = edge;
    }
  }

  // A thin strip has no room for parts, so it gets their mean colour.
  blendKinds(x, top, height, strength) {
    const at = x * Strips.STRIDE;
    let [whole, red, green, blue] = [0, 0, 0, 0];
    for (let kind = 0; kind < KINDS.length; kind++) {
      const share = this.columns[at + kind];
      if (share === 0) continue;
      const colour = this.colourAt(at, kind);
      whole += share;
      red += share * (colour & 255);
      green += share * ((colour >> 8) & 255);
      blue += share * ((colour >> 16) & 255);
      if (share > 0.1) this.seen.add(kind);
    }
    const mean = (red / whole) | ((green / whole) << 8) | ((blue / whole) << 16);
    if (whole > 0)
      this.pixels.fill(x, x + 1, top, top + height, mean, strength * Math.min(whole, 1));
  }

  // What the search does not find, or what is off the critical path, is pale.
  add(lanes, top, height, showsCritical) {
    const { columns, scale } = this;
    const isSingle = lanes.length === 1 && lanes[0].members === 1;
    columns.fill(0);
    for (const lane of lanes)
      eachWithin(lane.spans, scale.from, scale.to, (span) =>
        this.addSpan(span, 1 / lanes.length, isSingle),
      );
    for (let x = 0; x < scale.width; x++) {
      const at = x * Strips.STRIDE;
      let strength = marks.query ? clamp(3 * columns[at + Strips.FOUND], 0.22, 1) : 1;
      if (showsCritical) strength *= clamp(columns[at + CRITICAL] * (isSingle ? 1 : 1000), 0.42, 1);
      if (height < Strips.THINNEST_STACKED) this.blendKinds(x, top, height, strength);
      else this.stackKinds(x, top, height, strength);
    }
  }
}

// Calls `visit` with the edges and the first span of each run of spans that have the same key.
function eachRun(lane, scale, keyOf, visit) {
  let [first, key, end] = [null, null, 0];
  const close = () =>
    key && visit(Math.max(scale.x(first.from), -2), Math.min(scale.x(end), scale.width + 2), first);
  eachWithin(lane.spans, scale.from, scale.to, (span) => {
    if (keyOf(span) !== key) {
      close();
      [first, key] = [span, keyOf(span)];
    }
    end = span.to;
  });
  close();
}

// Over the strip of one thread: where its innermost call changes, and the names of those calls.
function drawStripNames(pen, scale, lane, top, height) {
  const pathUnlessMixed = (span) =>
    span.shares && span.to - span.from > 3 * scale.perPixel ? null : span.path;
  eachRun(lane, scale, pathUnlessMixed, (left, right, { path }) => {
    if (right - left < 5) return;
    pen.fillStyle = palette.paper;
    pen.globalAlpha = 0.6;
    pen.fillRect(Math.round(left), top, 1, height);
    if (height >= 11 && right - left >= NARROWEST_LABEL && path.parent)
      drawLabel(pen, path, left, right, top + height / 2);
  });
  pen.globalAlpha = 1;
}

// A line along the strip, and one to where the critical path has come from.
function drawCriticalPath(pen, scale, lane, top, topOfLocation) {
  pen.fillStyle = palette.ink;
  eachRun(
    lane,
    scale,
    (span) => shareOf(span, CRITICAL) > 0.5,
    (left, right) => pen.fillRect(left, top, Math.max(right - left, 1), 2),
  );
  let before = null;
  eachWithin(lane.spans, scale.from, scale.to, (span) => {
    const other =
      before?.wait && span.isCritical && !before.isCritical
        ? topOfLocation(before.wait.awaited)
        : null;
    if (other !== null)
      pen.fillRect(scale.x(span.from) - 1, Math.min(top, other), 2, Math.abs(top - other) + 2);
    before = span;
  });
}

function outline(pen, colour, left, right, top, height) {
  pen.strokeStyle = colour;
  pen.lineWidth = 2;
  pen.strokeRect(left, top + 1, Math.max(right - left, 2), Math.max(height - 2, 1));
}
