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

class StripImage {
  static FOUND = CRITICAL + 1;
  static SHADE = CRITICAL + 2;
  static STRIDE = CRITICAL + 3;
  static THINNEST_STACKED = 13;

  // From the bottom up, so that waiting hangs from the top.
  static ORDER = [...KINDS.keys()].sort((a, b) => isWaiting(a) - isWaiting(b));

  constructor(scale, height) {
    this.scale = scale;
    this.image = new ImageData(Math.max(scale.width, 1), Math.max(Math.ceil(height), 1));
    this.pixels = new Uint32Array(this.image.data.buffer);
    this.columns = new Float32Array(scale.width * StripImage.STRIDE);
    this.seen = new Set(); // kinds
    const pack = (colour) => new Uint32Array(Uint8Array.of(...channelsOf(colour), 255).buffer)[0];
    [this.kinds, this.shades] = [palette.kinds.map(pack), palette.shades.map(pack)];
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
      const at = x * StripImage.STRIDE;
      if (span.shares) {
        for (let kind = 0; kind <= CRITICAL; kind++) columns[at + kind] += part * span.shares[kind];
      } else {
        columns[at + span.kind] += part;
        if (span.isCritical) columns[at + CRITICAL] += part;
        if (hasShades && part > 0.5) columns[at + StripImage.SHADE] = span.path.shade;
      }
      if (found) columns[at + StripImage.FOUND] += part;
    }
  }

  fill(x, top, bottom, colour, strength) {
    const { width, height } = this.image;
    const pixel = (colour & 0xffffff) | (Math.round(255 * strength) << 24);
    for (let y = Math.max(top, 0); y < Math.min(bottom, height); y++)
      this.pixels[y * width + x] = pixel;
  }

  colourAt(at, kind) {
    return kind === COMPUTING ? this.shades[this.columns[at + StripImage.SHADE]] : this.kinds[kind];
  }

  stackKinds(x, top, height, strength) {
    const at = x * StripImage.STRIDE;
    let [share, bottom] = [0, top + height];
    for (const kind of StripImage.ORDER) {
      if (this.columns[at + kind] === 0) continue;
      const edge =
        top + height - Math.round(Math.min((share += this.columns[at + kind]), 1) * height);
      this.fill(x, edge, bottom, this.colourAt(at, kind), strength);
      if (edge < bottom) this.seen.add(kind);
      bottom = edge;
    }
  }

  // A thin strip has no room for parts, so it gets their mean colour.
  blendKinds(x, top, height, strength) {
    const at = x * StripImage.STRIDE;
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
    if (whole > 0) this.fill(x, top, top + height, mean, strength * Math.min(whole, 1));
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
      const at = x * StripImage.STRIDE;
      let strength = marks.query ? clamp(3 * columns[at + StripImage.FOUND], 0.22, 1) : 1;
      if (showsCritical) strength *= clamp(columns[at + CRITICAL] * (isSingle ? 1 : 1000), 0.42, 1);
      if (height < StripImage.THINNEST_STACKED) this.blendKinds(x, top, height, strength);
      else this.stackKinds(x, top, height, strength);
    }
  }

  draw(pen) {
    const canvas = make("canvas", { width: this.image.width, height: this.image.height });
    canvas.getContext("2d").putImageData(this.image, 0, 0);
    pen.imageSmoothingEnabled = false;
    pen.drawImage(canvas, 0, 0);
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
    pen.globalAlpha = isFound(path) ? 1 : 0.4;
    if (height >= 12 && path.parent) drawLabel(pen, path.label, left, right, top + height / 2);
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
