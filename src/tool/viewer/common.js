"use strict";
/* exported report, rows, byId, make, duration, size, count, percent, ranksText, pathText, colour,
   paint, onLayout, layOut, decode, placeBefore, chooseWith */

const byId = (id) => document.getElementById(id);
const report = JSON.parse(byId("data").textContent);

// Parents come before their children.
const rows = report.rows.map((values, id) => {
  const row = { id, children: [] };
  report.rowKeys.forEach((key, place) => (row[key] = values[place]));
  return row;
});
for (const row of rows) {
  row.parent = rows[row.parent] ?? null;
  row.depth = row.parent ? row.parent.depth + 1 : 0;
  row.parent?.children.push(row);
}

// Strings become text nodes, so a user's names never become markup.
function make(tag, properties = {}, ...children) {
  const element = Object.assign(document.createElement(tag), properties);
  element.append(...children);
  return element;
}

function scaled(value, units) {
  let place = 0;
  for (; Math.abs(value) >= 999.5 && place + 1 < units.length; place++) value /= 1000;
  return `${Math.abs(value) >= 100 ? Math.round(value) : Number(value.toPrecision(3))}${units[place]}`;
}

const duration = (seconds) => (seconds ? scaled(seconds * 1e9, [" ns", " µs", " ms", " s"]) : "0");
const size = (bytes) => scaled(bytes, [" B", " kB", " MB", " GB", " TB", " PB"]);
const count = (value) =>
  Math.abs(value) < 1e5 && Number.isInteger(value)
    ? value.toLocaleString("en")
    : scaled(value, ["", " k", " M", " G", " T", " P"]);
const percent = (part) => `${(100 * part).toFixed(part < 0.1 ? 1 : 0)}%`;
const ranksText = (first, last) => (first === last ? `rank ${first}` : `ranks ${first}–${last}`);

function pathText(row) {
  const names = [];
  let at = row;
  for (; at && names.length < 6; at = at.parent) names.unshift(at.name);
  return `${at ? "… › " : ""}${names.join(" › ")}${row.where ? ` (${row.where})` : ""}`;
}

const colour = (name) =>
  getComputedStyle(document.documentElement).getPropertyValue(`--${name}`).trim();

// Clears a canvas, and gives a pen that draws in the page's pixels.
function paint(canvas, height) {
  canvas.style.height = `${height}px`;
  const width = canvas.clientWidth;
  const density = height > 4000 ? 1 : devicePixelRatio;
  canvas.width = width * density;
  canvas.height = height * density;
  const pen = canvas.getContext("2d");
  pen.scale(density, density);
  pen.font = "12px system-ui, sans-serif";
  pen.textBaseline = "middle";
  pen.fillStyle = colour("quiet");
  return { pen, width };
}

// What is drawn must be drawn again for a new width or theme.
const painters = [];
const onLayout = (painter) => painters.push(painter);
const layOut = () => painters.forEach((painter) => painter());

function decode(points, stepNs) {
  const times = new Float64Array(points.length / 2);
  const values = new Float64Array(points.length / 2);
  for (let i = 0, ns = 0; i < times.length; i++) {
    times[i] = ns += points[2 * i] * stepNs;
    values[i] = points[2 * i + 1] ?? NaN;
  }
  return { times, values };
}

// The last place whose time is not after `ns`, or -1.
function placeBefore(times, ns) {
  let low = 0;
  for (let high = times.length; low < high;) {
    const middle = (low + high) >> 1;
    if (times[middle] <= ns) low = middle + 1;
    else high = middle;
  }
  return low - 1;
}

// Lets the pointer and the arrow keys choose a cell of a grid that fills a canvas, but for a margin.
function chooseWith(canvas, columns, lines, margin, show) {
  let x = 0,
    y = 0;
  const go = (column, line) => {
    x = Math.max(0, Math.min(columns - 1, column));
    y = Math.max(0, Math.min(lines - 1, line));
    show(x, y);
  };
  canvas.addEventListener("focus", () => go(x, y));
  canvas.addEventListener("pointermove", (event) =>
    go(
      Math.floor(((event.offsetX - margin) / (canvas.clientWidth - margin)) * columns),
      Math.floor(((event.offsetY - margin) / (canvas.clientHeight - margin)) * lines),
    ),
  );
  canvas.addEventListener("keydown", (event) => {
    const move = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] }[
      event.key
    ];
    if (!move) return;
    event.preventDefault();
    go(x + move[0], y + move[1]);
  });
}
