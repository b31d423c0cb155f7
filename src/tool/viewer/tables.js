"use strict";
// Tables whose first column names the row, and stays in sight beside the numbers.

function plainTable(label, headings, lines) {
  const cell = (text, i) => make("td", i ? {} : { title: text }, i ? text : elided(text));
  const head = make("tr", {}, ...headings.map((text) => make("th", { scope: "col" }, text)));
  const body = lines.map((line) => make("tr", {}, ...line.map(cell)));
  return make("table", { ariaLabel: label }, make("thead", {}, head), make("tbody", {}, ...body));
}

// Fills the panel of a section that has no script of its own.
function showSectionTable(panel, { label, headings, rows: shown, count: all }) {
  const formats = { duration, size, count, percent };
  const textOf = ([format, value]) => (formats[format] ?? String)(value ?? "");
  const note = all > shown.length && `Summarised: the ${shown.length} longest of ${count(all)}.`;
  const table = plainTable(
    label,
    headings,
    shown.map((row) => row.map(textOf)),
  );
  const isMarked = (line) =>
    marks.query && line.firstChild.title.toLowerCase().includes(marks.query);
  for (const line of table.tBodies[0].rows) line.classList.toggle("match", Boolean(isMarked(line)));
  panel.replaceChildren(table, make("p", { className: "note" }, note));
}

// A long table that a click on a heading sorts. A column has a `title`, a `help`, a `value` for an
// item, and a `format` for that.
class SortedTable {
  static PAGE = 200;

  constructor(panel, label, redraw, firstOrder = "") {
    Object.assign(this, { panel, label, redraw, firstOrder });
    this.limit = SortedTable.PAGE;
  }

  get order() {
    const text = view.order || this.firstOrder;
    return { title: text.replace(/^-/, ""), sign: text.startsWith("-") ? -1 : 1 };
  }

  sorted(items) {
    const { title, sign } = this.order;
    const column = this.columns.find((one) => one.title === title);
    const key = (item) => column.value(item) ?? -Infinity;
    return column
      ? [...items].sort((a, b) => sign * ((key(a) > key(b)) - (key(a) < key(b))))
      : items;
  }

  heading({ title, help }, place) {
    const sign = this.order.title === title ? this.order.sign : 0;
    const falls = sign ? sign > 0 : place > 0;
    const sort = () => changeView({ order: `${falls ? "-" : ""}${title}` });
    const cell = make("th", { scope: "col" }, button(title, sort, { title: help }));
    cell.firstChild.dataset.focus = `heading ${title}`;
    if (sign) cell.ariaSort = sign > 0 ? "ascending" : "descending";
    return cell;
  }

  static cell({ value, format, hasBar }, item) {
    const number = value(item) ?? null;
    const cell = make(
      "td",
      { className: hasBar ? "bar" : "" },
      number === null ? "–" : format(number),
    );
    if (hasBar) cell.style.setProperty("--share", `${Math.min(100 * number, 100)}%`);
    return cell;
  }

  // `lineOf` gives an item's line with only its first cell. The focus stays where it was.
  draw(items, lineOf, note) {
    const focus =
      this.panel.contains(document.activeElement) && document.activeElement.dataset.focus;
    const lines = items.slice(0, this.limit).map((item) => {
      const line = lineOf(item);
      line.append(...this.columns.slice(1).map((column) => SortedTable.cell(column, item)));
      return line;
    });
    const head = make(
      "thead",
      {},
      make("tr", {}, ...this.columns.map((column, i) => this.heading(column, i))),
    );
    const more = button("More rows", () => ((this.limit *= 2), this.redraw()), {
      className: "more-rows",
      hidden: items.length <= this.limit,
    });
    const table = make("table", { ariaLabel: this.label }, head, make("tbody", {}, ...lines));
    this.panel.replaceChildren(
      table,
      more,
      make("p", { className: "note" }, items.length > 0 ? note : "Nothing matches."),
    );
    if (focus)
      [...table.querySelectorAll("button")]
        .find((one) => one.dataset.focus === focus)
        ?.focus({ preventScroll: true });
  }
}
