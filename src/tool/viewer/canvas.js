"use strict";
// What all charts share: colours, text that fits, and choosing a cell.

const palette = {};
const themeListeners = [];

// What is drawn must be drawn again for a new theme, or a new size of its element.
function onLayout(element, draw) {
  themeListeners.push(draw);
  new ResizeObserver(() => requestAnimationFrame(draw)).observe(element);
}

function setTheme(isDark) {
  document.documentElement.dataset.theme = isDark ? "dark" : "light";
  const style = getComputedStyle(document.documentElement);
  const colour = (name) => style.getPropertyValue(`--${name}`).trim();
  const several = (name, length) => Array.from({ length }, (_, i) => colour(`${name}-${i}`));
  for (const name of ["paper", "ink", "quiet", "rule", "panel", "accent", "on-colour", "cause"])
    palette[name] = colour(name);
  palette.kinds = KINDS.map(({ key }) => colour(key));
  palette.shades = several("shade", SHADES);
  palette.series = several("series", 8);
  themeListeners.forEach((draw) => draw());
}

const cssColourOf = (path) =>
  `var(--${path.kind === COMPUTING ? `shade-${path.shade}` : KINDS[path.kind].key})`;
const channelsOf = (colour) => [1, 3, 5].map((at) => parseInt(colour.slice(at, at + 2), 16));

function swatch(colour) {
  const element = make("i", { className: "swatch" });
  element.style.background = colour;
  return element;
}

const kindKey = (kind) =>
  make("span", { className: "key" }, swatch(`var(--${KINDS[kind].key})`), KINDS[kind].title);

// Clears a canvas, and gives a pen that draws in the page's pixels.
function paint(canvas) {
  const { clientWidth: width, clientHeight: height } = canvas;
  canvas.width = Math.round(width * devicePixelRatio);
  canvas.height = Math.round(height * devicePixelRatio);
  const pen = canvas.getContext("2d");
  pen.scale(devicePixelRatio, devicePixelRatio);
  pen.font = "11px system-ui, sans-serif";
  pen.textBaseline = "middle";
  pen.fillStyle = palette.quiet;
  return { pen, width, height };
}

// A name that does not fit loses its place in the source, then its prefix or namespaces, and only
// then its middle. Names often differ only at their end.
function fitText(pen, name, width) {
  let [text, whole] = [name, 0];
  for (const part of [/^/, / @\S+$/, /^(MPI_|!\$omp |pthread_|\w+::(?=.*::))/, /^[\w:]+::/]) {
    text = text.replace(part, "");
    if ((whole = pen.measureText(text).width) <= width) return text;
  }
  const letters = [...text];
  const kept = Math.floor((letters.length * width) / whole) - 2;
  const head = Math.floor(kept / 2);
  return kept < 6
    ? ""
    : `${letters.slice(0, head).join("")}…${letters.slice(head - kept).join("")}`;
}

const NARROWEST_LABEL = 26;

function drawLabel(pen, path, left, right, middle) {
  pen.fillStyle = palette["on-colour"];
  pen.globalAlpha = isFound(path) ? 1 : 0.45;
  pen.fillText(fitText(pen, path.label, right - left - 7), left + 4, middle + 0.5);
  pen.globalAlpha = 1;
}

// Lets the pointer, a finger and the arrow keys choose a cell of a chart. `grid` gives its current
// box and its numbers of columns and lines.
function chooseWith(canvas, grid, choose, activate) {
  let [x, y] = [0, 0];
  const go = (column, line) => {
    [x, y] = [clamp(column, 0, grid().columns - 1), clamp(line, 0, grid().lines - 1)];
    choose(x, y);
  };
  const point = (event) => {
    const { left, top, width, height, columns, lines } = grid();
    go(
      Math.floor(((event.offsetX - left) / width) * columns),
      Math.floor(((event.offsetY - top) / height) * lines),
    );
  };
  canvas.addEventListener("pointerdown", point);
  canvas.addEventListener("pointermove", point);
  canvas.addEventListener("dblclick", () => activate(x, y));
  canvas.addEventListener("keydown", (event) => {
    const moves = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] };
    if (event.key === "Enter") activate(x, y);
    if (!moves[event.key]) return;
    event.preventDefault();
    go(x + moves[event.key][0], y + moves[event.key][1]);
  });
}
