"use strict";
// Numbers as text. All times are in nanoseconds.

const clamp = (value, least, most) => Math.max(least, Math.min(most, value));
const sumOf = (list, valueOf = Number) => list.reduce((sum, item) => sum + valueOf(item), 0);
const mostOf = (list, valueOf = Number) =>
  list.reduce((most, item) => Math.max(most, valueOf(item)), 0);

function scaled(value, units) {
  let place = 0;
  for (; Math.abs(value) >= 999.5 && place + 1 < units.length; place++) value /= 1000;
  return `${Math.abs(value) >= 100 ? Math.round(value) : Number(value.toPrecision(3))}${units[place]}`;
}

const duration = (ns) => (ns ? scaled(ns, [" ns", " µs", " ms", " s"]) : "0");
const size = (bytes) => scaled(bytes, [" B", " kB", " MB", " GB", " TB", " PB"]);
const count = (value) =>
  Math.abs(value) < 1e5 && Number.isInteger(value)
    ? value.toLocaleString("en")
    : scaled(value, ["", " k", " M", " G", " T", " P"]);
const percent = (part) => `${(100 * part).toFixed(part < 0.1 ? 1 : 0)}%`;
const plural = (number, noun) => `${count(number)} ${noun}${number === 1 ? "" : "s"}`;

// With every digit that the number has.
const exact = (value) =>
  /e/.test(String(value))
    ? String(value)
    : value.toLocaleString("en", { maximumFractionDigits: 20 });

// A time since the run's start, with enough digits to tell apart those that differ by `step`.
const instant = (ns, step = 1) =>
  `${(ns / 1e9).toFixed(clamp(Math.ceil(9 - Math.log10(step) - 1e-9), 0, 9))} s`;

const rangeText = (from, to) =>
  `${instant(from, (to - from) / 200)} to ${instant(to, (to - from) / 200)}`;

// Such as "ranks 0–3, 7", of rising numbers.
function ranksText(numbers) {
  const runs = [];
  for (const number of numbers) {
    if (runs.at(-1)?.[1] === number - 1) runs.at(-1)[1] = number;
    else runs.push([number, number]);
  }
  if (runs.length > 4) return plural(numbers.length, "rank");
  const texts = runs.map(([first, last]) => (first === last ? first : `${first}–${last}`));
  return `rank${numbers.length === 1 ? "" : "s"} ${texts.join(", ")}`;
}

// The least of 1, 2, 5, 10, 20 and so on, or of their fractions, that is at least `least`.
function roundStep(least) {
  const power = 10 ** Math.floor(Math.log10(least));
  return [1, 2, 5, 10].map((factor) => factor * power).find((step) => step >= least);
}
