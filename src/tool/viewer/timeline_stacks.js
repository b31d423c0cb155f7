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

function drawWaitingInCall(pen, scale, lane, call, [left, right], top, height) {
  const kind = call.path.kind === MPI ? MPI_WAITING : THREAD_WAITING;
  pen.fillStyle = palette.kinds[kind];
  if (right - left <= 3) {
    const span = itemAt(lane.spans, (call.from + call.to) / 2);
    if (span && shareOf(span, kind) > shareOf(span, call.path.kind))
      pen.fillRect(left, top, right - left, height);
    return;
  }
  eachWithin(lane.spans, Math.max(call.from, scale.from), Math.min(call.to, scale.to), (span) => {
    const [from, to] = [Math.max(scale.x(span.from), left), Math.min(scale.x(span.to), right)];
    if (to > from && span.path === call.path)
      pen.fillRect(from, top, to - from, height * shareOf(span, kind));
  });
}

function drawLine(pen, scale, lane, calls, top, height) {
  let drawnTo = -Infinity;
  eachWithin(calls, scale.from, scale.to, (call) => {
    if (scale.x(call.to) < drawnTo - 0.5 && !marks.query) return;
    const [left, end] = edgesOfCall(scale, lane, call);
    const right = end - left > 4 ? end - 1 : end;
    const { path } = call;
    drawnTo = end;
    pen.globalAlpha = isFound(path) ? 1 : 0.22;
    pen.fillStyle = colourOf(path);
    pen.fillRect(left, top, right - left, height);
    if (path.kind === MPI || path.kind === THREAD_CALL)
      drawWaitingInCall(pen, scale, lane, call, [left, right], top, height);
    pen.globalAlpha = isFound(path) ? 1 : 0.5;
    if (height >= 11) drawLabel(pen, path.label, left, right, top + height / 2);
  });
  pen.globalAlpha = 1;
}

// `topOf` gives the top of a line.
function drawStack(pen, scale, lane, lines, topOf, height) {
  lane.lines
    .slice(0, lines)
    .forEach((calls, line) => drawLine(pen, scale, lane, calls, topOf(line), height));
}
