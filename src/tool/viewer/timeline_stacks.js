"use strict";
// Draws the nested calls of a thread, one line for each depth.

// A call that is shorter than the data's cells stands for all the calls of its span. That holds
// only while a cell is about a pixel, and not when a saved page is zoomed in further.
function edgesOfCall(scale, lane, call) {
  const standsForSpan = call.to - call.from < lane.cell && lane.cell < 4 * scale.perPixel;
  const span = standsForSpan ? itemAt(lane.spans, (call.from + call.to) / 2) : null;
  const from = span?.shares ? Math.min(span.from, call.from) : call.from;
  const to = span?.shares ? Math.max(span.to, call.to) : call.to;
  const left = Math.round(Math.max(scale.x(from), -2));
  return [left, Math.max(Math.round(Math.min(scale.x(to), scale.width + 2)), left + 1)];
}

const waitingKindOf = (span) =>
  shareOf(span, MPI_WAITING) > shareOf(span, THREAD_WAITING) ? MPI_WAITING : THREAD_WAITING;

// A mixed span does not tell which of its calls have waited, so those that can are taken, unless
// nearly all of it is waiting. `fill`
// takes two edges, a share of the height and a kind.
function fillWaiting(scale, lane, call, left, right, fill) {
  const canWait = call.path.kind === MPI || call.path.kind === THREAD_CALL;
  const isOwn = (span) =>
    span?.path === call.path && shareOf(span, waitingKindOf(span)) > (canWait ? 0 : 0.9);
  if (right - left <= 3) {
    const span = canWait ? itemAt(lane.spans, (call.from + call.to) / 2) : null;
    if (isOwn(span) && shareOf(span, waitingKindOf(span)) > shareOf(span, call.path.kind))
      fill(left, right, 1, waitingKindOf(span));
    return;
  }
  eachWithin(lane.spans, Math.max(call.from, scale.from), Math.min(call.to, scale.to), (span) => {
    if (!isOwn(span)) return;
    const [from, to] = [span.from, span.to].map((ns) =>
      Math.round(clamp(scale.x(ns), left, right)),
    );
    fill(from, to, shareOf(span, waitingKindOf(span)), waitingKindOf(span));
  });
}

// Adds the names that there is room for to `labels`.
function fillLine(pixels, scale, lane, calls, top, height, labels) {
  let [drawnTo, strength] = [-Infinity, 1];
  const fill = (left, right, share, kind, shade) =>
    pixels.fill(
      left,
      right,
      top,
      top + Math.round(share * height),
      pixels.colourOf(kind, shade),
      strength,
    );
  eachWithin(calls, scale.from, scale.to, (call) => {
    if (scale.x(call.to) < drawnTo - 0.5 && !marks.query) return;
    const [left, end] = edgesOfCall(scale, lane, call);
    const right = end - left > 4 ? end - 1 : end;
    drawnTo = end;
    strength = isFound(call.path) ? 1 : 0.22;
    fill(left, right, 1, call.path.kind, call.path.shade);
    fillWaiting(scale, lane, call, left, right, fill);
    if (height >= 11 && right - left >= NARROWEST_LABEL)
      labels.push([call.path, left, right, top + height / 2]);
  });
}

// Gives the labels, which are drawn once the pixels are.
function fillStacks(pixels, scale, layout, scrollTop, shown, lanesOf) {
  const labels = [];
  for (const row of shown) {
    const [lane] = lanesOf(row);
    lane?.lines.slice(0, row.lines).forEach((calls, line) => {
      const top = layout.topOf(row, line) - scrollTop;
      if (top > -layout.lineHeight && top < pixels.height)
        fillLine(pixels, scale, lane, calls, top, layout.lineHeight - 1, labels);
    });
  }
  return labels;
}
