"use strict";
// Draws messages as arrows, and finds the one under the pointer.

const messageKey = ({ sender, receiver, sent, received, tag }) =>
  `message:${sender}:${receiver}:${sent}:${received}:${tag}`;

// `middleOf` gives the height of a location's strip, or null. A message whose other end is not
// shown, or is in the same row, is a short slanted line.
function arrowsOf(messages, scale, middleOf) {
  return messages.flatMap((message) => {
    const [start, end] = [middleOf(message.sender), middleOf(message.receiver)];
    if (start === null && end === null) return [];
    const slant = start === end ? 4 : 0;
    const [y0, y1] = [(start ?? end - 9) - slant, (end ?? start + 9) + slant];
    return [{ message, x0: scale.x(message.sent), y0, x1: scale.x(message.received), y1 }];
  });
}

// Many messages that are under way for longer than the range would cover the rows. Only their
// ends are drawn then.
function shortenLong(arrows, width) {
  const [MOST_LONG, LENGTH] = [8, 14];
  const isShown = (x) => x >= 0 && x <= width;
  const isLong = ({ x0, x1 }) => Math.abs(x1 - x0) > width;
  if (arrows.filter(isLong).length <= MOST_LONG) return arrows;
  return arrows.flatMap((arrow) => {
    const { x0, y0, x1, y1 } = arrow;
    const [dx, dy] = [Math.sign(x1 - x0) * LENGTH, (Math.sign(y1 - y0) * LENGTH) / 2];
    if (!isLong(arrow)) return [arrow];
    if (isShown(x0)) return [{ ...arrow, x1: x0 + dx, y1: y0 + dy }];
    return isShown(x1) ? [{ ...arrow, x0: x1 - dx, y0: y1 - dy }] : [];
  });
}

// Far beyond the canvas, browsers lose the precision to draw a line.
function cutToWidth({ x0, y0, x1, y1 }, width) {
  const cut = (x) => {
    const inside = clamp(x, -20, width + 20);
    return [inside, y0 + ((y1 - y0) * (inside - x0)) / (x1 - x0)];
  };
  return x0 === x1 ? [x0, y0, x1, y1] : [...cut(x0), ...cut(x1)];
}

function drawArrows(pen, arrows, width, colour, thickness) {
  const hasHeads = arrows.length <= 60;
  const [shafts, heads] = [new Path2D(), new Path2D()];
  for (const arrow of arrows) {
    const [x0, y0, x1, y1] = cutToWidth(arrow, width);
    const angle = Math.atan2(y1 - y0, x1 - x0);
    shafts.moveTo(x0, y0);
    shafts.lineTo(x1, y1);
    heads.moveTo(x1, y1);
    for (const turn of hasHeads ? [-0.42, 0.42] : [])
      heads.lineTo(
        x1 - (5 + 2 * thickness) * Math.cos(angle + turn),
        y1 - (5 + 2 * thickness) * Math.sin(angle + turn),
      );
  }
  pen.globalAlpha =
    thickness > 1 ? 1 : clamp(4 / Math.sqrt(arrows.length), 0.2, marks.query ? 0.3 : 0.75);
  pen.strokeStyle = pen.fillStyle = colour;
  pen.lineWidth = thickness;
  pen.stroke(shafts);
  pen.fill(heads);
  pen.globalAlpha = 1;
}

// The nearest comes first.
function messagesNear(arrows, x, y, tolerance) {
  const distanceOf = ({ x0, y0, x1, y1 }) => {
    const [dx, dy] = [x1 - x0, y1 - y0];
    const along = clamp(((x - x0) * dx + (y - y0) * dy) / (dx * dx + dy * dy), 0, 1);
    return Math.hypot(x0 + along * dx - x, y0 + along * dy - y);
  };
  const near = arrows.filter((arrow) => distanceOf(arrow) <= tolerance);
  return near.sort((a, b) => distanceOf(a) - distanceOf(b)).map((arrow) => arrow.message);
}
