"use strict";
// Builds the page's elements.

const byId = (id) => document.getElementById(id);

// Strings become text nodes, so a user's names never become markup.
function make(tag, properties = {}, ...children) {
  const element = Object.assign(document.createElement(tag), properties);
  element.append(...children.filter(Boolean));
  return element;
}

const button = (text, onclick, properties = {}) =>
  make("button", { type: "button", onclick, ...properties }, text);

// Names often differ only at their end, so one that does not fit loses its middle.
function elided(text, className = "") {
  const letters = [...text];
  const tail = letters.splice(Math.max(letters.length - 10, 4)).join("");
  return make(
    "span",
    { className: `elided ${className}` },
    make("span", {}, letters.join("")),
    tail && make("span", {}, tail),
  );
}

// Takes pairs of a term and its value, and leaves out those without a value.
const facts = (...pairs) =>
  make(
    "dl",
    { className: "facts" },
    ...pairs
      .filter(([, value]) => value)
      .flatMap(([term, value]) => [make("dt", {}, term), make("dd", {}, value)]),
  );

function showProblem(text) {
  byId("problem").textContent = text;
  byId("problem").hidden = !text;
}

// Shows lines of text beside a point of the window, or nothing.
function showTooltip(lines, x, y) {
  const tooltip = byId("tooltip");
  tooltip.hidden = !lines;
  if (!lines) return;
  tooltip.replaceChildren(...lines.filter(Boolean).map((line) => make("span", {}, line)));
  const { offsetWidth: width, offsetHeight: height } = tooltip;
  tooltip.style.left = `${Math.max(4, x + 14 + width > innerWidth ? x - 14 - width : x + 14)}px`;
  tooltip.style.top = `${y + 18 + height > innerHeight ? y - 12 - height : y + 18}px`;
}
