"use strict";
// Draws the chosen finding and the selection into the timeline.

// The finding's instance is a band behind all rows.
function drawBackground(pen, scale, height) {
  const { from, to } = report.findings[view.finding] ?? {};
  pen.fillStyle = palette.rule;
  pen.globalAlpha = 0.6;
  for (const { x } of ticksOf(scale)) pen.fillRect(x, 0, 1, height);
  pen.fillStyle = palette.cause;
  pen.globalAlpha = 0.1;
  const [left, right] = [from, to].map((ns) => clamp(scale.x(ns), 0, scale.width));
  if (to) pen.fillRect(left, 0, right - left, height);
  pen.globalAlpha = 1;
}

function isBlamed({ rank, process, thread }) {
  const finding = report.findings[view.finding];
  if (marks.cause.size === 0 || finding.culprits?.includes(rank) === false) return false;
  if (finding.isOfMainThreads) return thread === 0;
  return (
    !finding.isOfOneThread ||
    (finding.culpritProcess === process && finding.culpritThread === thread)
  );
}

// Waiting within the cause is a consequence, unless the cause is that very call.
function drawCause(pen, scale, lane, top, height) {
  const isCause = (span) => (span.wait ? marks.cause : marks.withinCause).has(rowOf(span.path));
  const runs = [];
  eachRun(lane, scale, isCause, (left, right) => runs.push([left, right]));
  // Many outlines would hide the calls, so those are only underlined.
  pen.fillStyle = palette.cause;
  for (const [left, right] of runs) {
    if (runs.length <= scale.width / 40) outline(pen, palette.cause, left, right, top, height);
    else pen.fillRect(left, top + height - 2, Math.max(right - left, 1), 3);
  }
}

function drawSelection(pen, scale, layout, scrollTop, middleOf) {
  const { call, location: id, message } = selection;
  const row = call && layout.byLocation.get(id);
  if (message)
    drawArrows(pen, arrowsOf([message], scale, middleOf), scale.width, palette.accent, 2.5);
  if (!row || call.to < scale.from || call.from > scale.to) return;
  const line = call.depth < row.lines ? call.depth : -1;
  const [left, right] = [call.from, call.to].map((ns) => clamp(scale.x(ns), -4, scale.width + 4));
  const height = line < 0 ? row.strip : layout.lineHeight;
  outline(pen, palette.ink, left, right, layout.topOf(row, line) - scrollTop - 1, height + 1);
}
