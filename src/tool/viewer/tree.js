"use strict";
// The call tree, and the totals for each function.

// `figuresOf` gives an item's figures. Columns that are empty throughout are left out.
function timeColumns(items, figuresOf, sharesOf) {
  const column = (title, key, help, format = duration) => ({
    title,
    help,
    format,
    value: (item) => figuresOf(item)[key],
  });
  const ifAny = (one) => (items.some(one.value) ? [one] : []);
  const counted = (item) =>
    Math.max((figuresOf(item)[sharesOf] ?? 0) - (figuresOf(item).idle ?? 0), 0);
  const times = [
    column("Inclusive", "inclusive", "With its callees"),
    column("Exclusive", "exclusive", "Without its callees"),
  ];
  if (sharesOf === "exclusive") times.reverse();
  return [
    times[0],
    {
      title: "Share",
      help: "That time as a part of all time",
      format: percent,
      hasBar: true,
      value: (item) => counted(item) / (totals.allTime || 1),
    },
    times[1],
    column("Calls", "calls", "That begin within the range", (calls) =>
      calls ? count(calls) : "–",
    ),
    ...ifAny(column("Waiting", "waiting", "For other ranks or threads, with its callees")),
    ...ifAny(column("Critical", "critical", "On the critical path, with its callees")),
    ...ifAny(column("Sampled", "sampled", "CPU time, with its callees")),
    ...ifAny(
      column("Bytes", "bytes", "Sent, received, read and written", (bytes) =>
        bytes ? size(bytes) : "–",
      ),
    ),
  ];
}

function nameCell(row, indent, first, remarks) {
  const name = button(elided(row.label, "name"), () => changeView({ pick: rowKey(row) }), {
    className: "plain",
  });
  const remark = make("span", { className: "remark" }, remarks.filter(Boolean).join(", "));
  const content = make(
    "div",
    { className: "named" },
    first,
    swatch(cssColourOf(row)),
    name,
    remark,
  );
  name.dataset.focus = `name ${row.id}`;
  content.style.setProperty("--depth", indent);
  return make("td", { title: `${row.name}\n${pathText(row)}` }, content);
}

const THROTTLED_NOTE = "A range lacks the throttled calls that the trace has left out.";

class CallTree {
  constructor(panel) {
    this.table = new SortedTable(panel, "Call paths", () => this.draw());
    this.flipped = new Set(); // rows that the user has opened or closed
    onSelection(() => this.reveal(selection.row));
  }

  columns(present) {
    const column = (title, key, help, format = duration) => ({
      title,
      help,
      format,
      value: (row) => row[key],
    });
    const spread = [
      column("Min", "least", "Inclusive time of the quickest rank"),
      column("Mean", "mean", "Inclusive time of the mean rank"),
      column("Max", "most", "Inclusive time of the slowest rank"),
      column("Rank", "slowest", "The slowest rank", String),
    ];
    const metric = (title, i) => ({
      title,
      help: "Inclusive",
      format: count,
      value: (row) => row.metrics[i],
    });
    const figuresOf = (row) =>
      row.isFrame ? { ...totals.figures[row.id], calls: null } : totals.figures[row.id];
    return [
      column("Call path", "label", "Sort by name"),
      ...timeColumns(present, figuresOf, "inclusive"),
      ...(totals.isWhole && report.selectedRanks > 1 ? spread : []),
      ...(totals.isWhole ? report.columns.map(metric) : []),
    ];
  }

  isOpen(row) {
    const isLong = totals.figures[row.id].inclusive >= 0.02 * totals.allTime && row.depth < 12;
    return this.flipped.has(row) ? row.isOpen : rows.length < 40 || isLong;
  }

  setOpen(row, isOpen) {
    this.flipped.add(Object.assign(row, { isOpen }));
  }

  childrenOf(row) {
    const present = (row ? row.children : roots).filter((child) => totals.figures[child.id]);
    const time = (child) => totals.figures[child.id].inclusive ?? 0;
    return this.table.sorted(row ? present.sort((a, b) => time(b) - time(a)) : present);
  }

  // A search shows what matches, under its callers.
  visibleRows() {
    const wanted = new Set();
    for (let row of [...marks.matches].filter((one) => totals.figures[one.id]))
      for (; row && !wanted.has(row); row = row.parent) wanted.add(row);
    const visible = [];
    for (const pending = this.childrenOf(null).reverse(); pending.length > 0;) {
      const row = pending.pop();
      if (marks.query && !wanted.has(row)) continue;
      visible.push(row);
      if (marks.query || this.isOpen(row))
        for (const child of this.childrenOf(row).reverse()) pending.push(child);
    }
    return visible;
  }

  twisty(row) {
    if (marks.query || this.childrenOf(row).length === 0)
      return make("span", { className: "twisty" });
    const isOpen = this.isOpen(row);
    const properties = {
      className: "twisty",
      ariaExpanded: isOpen,
      ariaLabel: `Callees of ${row.label}`,
    };
    const twisty = button("", () => (this.setOpen(row, !isOpen), this.draw()), properties);
    twisty.dataset.focus = `twisty ${row.id}`;
    return twisty;
  }

  line(row) {
    const remarks = [
      !row.name.endsWith(row.where) && row.where,
      row.isThrottled && "throttled",
      row.isOverhead && "mostly the time of measuring it",
    ];
    const line = make(
      "tr",
      { id: `row-${row.id}` },
      nameCell(row, Math.min(row.depth, 20), this.twisty(row), remarks),
    );
    line.classList.toggle("chosen", row === selection.row);
    line.classList.toggle("match", marks.matches.has(row));
    line.classList.toggle("cause", marks.cause.has(row));
    return line;
  }

  draw() {
    const notes = [
      report.rowCount > rows.length &&
        `Summarised: the tree has the ${count(rows.length)} longest of ${count(report.rowCount)} call paths.`,
      report.columnCount > report.columns.length &&
        `It has the first ${report.columns.length} of ${report.columnCount} metrics.`,
      !totals.isWhole && rows.some((row) => row.isThrottled) && THROTTLED_NOTE,
    ];
    this.table.columns = this.columns(rows.filter((row) => totals.figures[row.id]));
    const visible = this.visibleRows();
    const { panel } = this.table;
    this.table.limit = Math.max(this.table.limit, visible.indexOf(selection.row) + 1);
    this.table.draw(visible, (row) => this.line(row), notes.filter(Boolean).join(" "));
    const line = this.wantsChosen && panel.querySelector(".chosen");
    if (line)
      panel.scrollTop = clamp(
        panel.scrollTop,
        line.offsetTop - panel.clientHeight + 70,
        line.offsetTop - 60,
      );
  }

  // The row stays in sight while the totals catch up with a jump.
  reveal(row) {
    for (let above = row?.parent; above; above = above.parent) this.setOpen(above, true);
    this.wantsChosen = true;
    this.table.panel.onwheel = this.table.panel.onpointerdown = () => (this.wantsChosen = false);
  }
}

class FunctionTable {
  constructor(panel) {
    this.table = new SortedTable(panel, "Functions", () => this.draw(), "-Exclusive");
  }

  // The inclusive times of a recursion count only once. Each function stands for its longest row.
  static functions() {
    const byName = new Map();
    const open = []; // the functions on the path to the current row
    for (const row of rows) {
      const figures = totals.figures[row.id];
      while (open.length > row.depth) open.pop().nesting--;
      const key = `${row.depth === 0 ? row.isOverlay : open[0].row.isOverlay} ${row.name}`;
      if (!byName.has(key))
        byName.set(key, { row, nesting: 0, root: open[0]?.row ?? row, sums: {} });
      const own = byName.get(key);
      const keys = ["exclusive", ...(row.isFrame ? [] : ["calls"]), "bytes"];
      if (own.nesting++ === 0) keys.push("inclusive", "waiting", "critical", "sampled");
      open.push(own);
      if (!figures) continue;
      for (const name of keys) own.sums[name] = (own.sums[name] ?? 0) + (figures[name] ?? 0);
      own.sums.idle =
        (own.sums.idle ?? 0) +
        figures.idle -
        sumOf(row.children, (child) => totals.figures[child.id]?.idle ?? 0);
      if (figures.inclusive > (totals.figures[own.row.id]?.inclusive ?? -1)) own.row = row;
    }
    return [...byName.values()].filter(({ row, sums }) => "exclusive" in sums && !row.isOverlay);
  }

  draw() {
    const found = new Set([...marks.matches].map((row) => row.name));
    const items = FunctionTable.functions().filter(
      ({ row }) => !marks.query || found.has(row.name),
    );
    const name = { title: "Function", help: "Sort by name", value: ({ row }) => row.label };
    const lineOf = ({ row, root }) => {
      const line = make("tr", {}, nameCell(row, 0, null, [root.isOverlay && root.name]));
      line.classList.toggle("chosen", row.name === selection.row?.name);
      line.classList.toggle("match", found.has(row.name));
      line.classList.toggle("cause", marks.cause.has(row));
      return line;
    };
    this.table.columns = [name, ...timeColumns(items, (item) => item.sums, "exclusive")];
    this.table.draw(
      this.table.sorted(items),
      lineOf,
      !totals.isWhole && rows.some((row) => row.isThrottled) && THROTTLED_NOTE,
    );
  }
}
