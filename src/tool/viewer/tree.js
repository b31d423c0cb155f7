"use strict";
/* global report, rows, byId, make, duration, size, count, pathText */
/* exported CallTree */

class CallTree {
  static PAGE = 200;

  constructor() {
    const roots = (this.roots = rows.filter((row) => !row.parent));
    const least = 0.02 * Math.max(...roots.map((row) => row.inclusive));
    this.open = new Set(
      rows.filter((row) => rows.length < 40 || (row.inclusive >= least && row.depth < 12)),
    );
    this.columns = CallTree.columns();
    this.order = null;
    this.limit = CallTree.PAGE;
    byId("tree-head").append(...this.columns.map((column) => this.heading(column)));
    for (const id of ["search", "as-list"])
      byId(id).addEventListener("input", () => this.draw(CallTree.PAGE));
    byId("more-rows").addEventListener("click", () => this.draw(2 * this.limit));
    byId("tree-note").textContent = [
      report.rowCount > rows.length &&
        `Summarised: the page has the ${count(rows.length)} longest of ${count(report.rowCount)} call paths.`,
      report.columnCount > report.columns.length &&
        `It has the first ${report.columns.length} of ${report.columnCount} metrics.`,
    ]
      .filter(Boolean)
      .join(" ");
    this.draw(this.limit);
  }

  static columns() {
    const column = (title, field, format, help) => ({
      title,
      format,
      help,
      value: (row) => row[field],
    });
    const ifAny = (one) => (rows.some(one.value) ? [one] : []);
    const spread = [
      column("Min", "least", duration, "Inclusive time of the quickest rank"),
      column("Mean", "mean", duration, "Inclusive time of the mean rank"),
      column("Max", "most", duration, "Inclusive time of the slowest rank"),
      column("Rank", "slowest", String, "The slowest rank"),
    ];
    return [
      column("Call path", "name", String, "Sort by name"),
      column("Calls", "calls", (calls) => (calls ? count(calls) : "–"), "Over all ranks"),
      column("Inclusive", "inclusive", duration, "Over all ranks, with its callees"),
      column("Exclusive", "exclusive", duration, "Over all ranks, without its callees"),
      ...ifAny(
        column("Waiting", "waiting", duration, "For other ranks or threads, with its callees"),
      ),
      ...ifAny(column("Sampled", "sampled", duration, "CPU time, with its callees")),
      ...ifAny(column("Critical", "critical", duration, "On the critical path, with its callees")),
      ...ifAny(
        column(
          "Bytes",
          "bytes",
          (bytes) => (bytes ? size(bytes) : "–"),
          "Sent, received, read and written",
        ),
      ),
      ...(report.selectedRanks > 1 ? spread : []),
      ...report.columns.map((title, i) => ({
        title,
        format: count,
        help: "Inclusive",
        value: (row) => row.metrics[i],
      })),
    ];
  }

  heading(column) {
    const isName = column === this.columns[0];
    const button = make("button", { type: "button", title: column.help }, column.title);
    const cell = make("th", { scope: "col", className: isName ? "path" : "" }, button);
    button.addEventListener("click", () => {
      const sign = this.order?.column === column ? -this.order.sign : isName ? 1 : -1;
      this.order = { column, sign };
      for (const other of cell.parentNode.children) other.ariaSort = null;
      cell.ariaSort = sign > 0 ? "ascending" : "descending";
      this.draw(this.limit);
    });
    return cell;
  }

  sorted(list) {
    if (!this.order) return list;
    const { column, sign } = this.order;
    const key = (row) => column.value(row) ?? -Infinity;
    return list.slice().sort((a, b) => sign * ((key(a) > key(b)) - (key(a) < key(b))));
  }

  // A search shows what matches, under its callers.
  visibleRows(query) {
    const matches = rows.filter((row) => `${row.name} ${row.where}`.toLowerCase().includes(query));
    if (byId("as-list").checked) return this.sorted(matches);
    const found = new Set();
    for (let row of query ? matches : [])
      for (; row && !found.has(row); row = row.parent) found.add(row);
    const visible = [];
    for (const pending = this.sorted(this.roots).slice().reverse(); pending.length > 0;) {
      const row = pending.pop();
      if (query && !found.has(row)) continue;
      visible.push(row);
      if (query || this.open.has(row)) pending.push(...this.sorted(row.children).slice().reverse());
    }
    return visible;
  }

  twisty(row, isFixed) {
    if (isFixed || row.children.length === 0) return make("span", { className: "twisty" });
    const isOpen = this.open.has(row);
    const properties = {
      type: "button",
      className: "twisty",
      ariaExpanded: String(isOpen),
      ariaLabel: `Callees of ${row.name}`,
    };
    const button = make("button", properties, isOpen ? "▾" : "▸");
    button.addEventListener("click", () => {
      if (!this.open.delete(row)) this.open.add(row);
      this.draw(this.limit);
      byId(`row-${row.id}`).querySelector("button").focus();
    });
    return button;
  }

  line(row, isFixed) {
    const remarks = [
      row.where,
      row.isThrottled && "throttled",
      row.isOverhead && "mostly the time of measuring it",
    ];
    const name = make(
      "td",
      { className: "path", title: pathText(row) },
      this.twisty(row, isFixed),
      make("span", { className: `key name ${row.kind}` }, row.name),
      make("span", { className: "quiet" }, ` ${remarks.filter(Boolean).join(", ")}`),
    );
    name.style.paddingLeft = `${byId("as-list").checked ? 0 : Math.min(row.depth, 24)}em`;
    const cells = this.columns
      .slice(1)
      .map(({ value, format }) => make("td", {}, value(row) === null ? "–" : format(value(row))));
    return make(
      "tr",
      { id: `row-${row.id}`, tabIndex: -1, className: row === this.chosen ? "chosen" : "" },
      name,
      ...cells,
    );
  }

  draw(limit) {
    const query = byId("search").value.trim().toLowerCase();
    const visible = this.visibleRows(query);
    const isFixed = query !== "" || byId("as-list").checked;
    this.limit = limit;
    byId("tree-body").replaceChildren(
      ...visible.slice(0, limit).map((row) => this.line(row, isFixed)),
    );
    byId("more-rows").hidden = visible.length <= limit;
    byId("tree-count").textContent =
      visible.length === 0
        ? "Nothing matches."
        : `${count(Math.min(limit, visible.length))} of ${count(rows.length)} paths`;
  }

  reveal(row) {
    this.chosen = row;
    byId("search").value = "";
    for (let above = row.parent; above; above = above.parent) this.open.add(above);
    this.draw(Math.max(this.limit, this.visibleRows("").indexOf(row) + 1));
    byId(`row-${row.id}`).focus();
    byId(`row-${row.id}`).scrollIntoView({ block: "center" });
  }
}
