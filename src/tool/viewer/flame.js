"use strict";
// The flame graph. Phases and intervals cover the same time as the threads do, so each of their
// trees is shown apart.

class FlameGraph {
  static LINE = 20;
  static THINNEST = 0.002;
  static DEEPEST = 40;
  static MOST_ABOVE = 8;

  constructor() {
    const children = roots.filter((row) => !row.isOverlay);
    const all = {
      id: -1,
      name: "All threads",
      label: "All threads",
      kind: kindNamed("idle"),
      children,
    };
    this.threads = children.length === 1 ? children[0] : all;
    this.pen = paint(make("canvas")).pen; // for measuring
    const overlays = roots.filter((row) => row.isOverlay);
    const option = (text, value) => make("option", { value }, text);
    byId("flame-tree").append(
      option("Threads", -1),
      ...overlays.map((row) => option(row.name, row.id)),
    );
    byId("flame-tree").hidden = overlays.length === 0;
    byId("flame-tree").onchange = () => changeView({ frame: Number(byId("flame-tree").value) });
  }

  // Idle helper threads have no share in all time.
  timeOf(row) {
    if (row.id < 0) return sumOf(row.children, (child) => this.timeOf(child));
    const figures = totals.figures[row.id];
    return figures ? Math.max((figures.inclusive ?? 0) - figures.idle, 0) : 0;
  }

  frame(row, line, left, width) {
    const time = this.timeOf(row);
    const text = `${pathText(row)}: ${duration(time)}, ${percent(Math.min(time / (totals.allTime || 1), 1))} of all time`;
    const choose = () => changeView({ frame: row.id, pick: row.id < 0 ? "" : rowKey(row) });
    const frame = button(fitText(this.pen, row.label, width * this.width - 8), choose, {
      className: "frame",
      title: text,
      ariaLabel: text,
    });
    frame.onpointerenter = frame.onfocus = () => (byId("flame-detail").textContent = text);
    frame.classList.toggle("pale", row.id >= 0 && !isFound(row));
    frame.classList.toggle("cause", marks.cause.has(row));
    Object.assign(frame.style, {
      top: `${line * FlameGraph.LINE}px`,
      left: `${100 * left}%`,
      width: `${100 * width}%`,
      background: row.parent ? cssColourOf(row) : "var(--idle)",
    });
    this.lines = Math.max(this.lines, line + 1);
    byId("frames").append(frame);
    return frame;
  }

  drawCallees(row, line, left, whole, lastLine) {
    for (const child of line <= lastLine ? row.children : []) {
      const width = this.timeOf(child) / whole;
      if (width >= FlameGraph.THINNEST) {
        this.frame(child, line, left, width);
        this.drawCallees(child, line + 1, left, whole, lastLine);
      }
      left += width;
    }
  }

  draw() {
    const wanted = rows[view.frame];
    const root = wanted && (callersOf(wanted, Infinity)[0] ?? wanted);
    const top = root?.isOverlay ? root : this.threads;
    const row = wanted && this.timeOf(wanted) > 0 ? wanted : top;
    const callers = callersOf(row, FlameGraph.MOST_ABOVE).filter((caller) => caller !== top);
    const above = row === top ? [] : [top, ...callers];
    const hadFocus = byId("frames").contains(document.activeElement);
    this.lines = 0;
    this.width = byId("frames").clientWidth;
    byId("flame-tree").value = top.isOverlay ? top.id : -1;
    byId("frames").replaceChildren();
    above.forEach((caller, line) => this.frame(caller, line, 0, 1));
    const frame = this.frame(row, above.length, 0, 1);
    this.drawCallees(row, above.length + 1, 0, this.timeOf(row), above.length + FlameGraph.DEEPEST);
    byId("frames").style.height = `${this.lines * FlameGraph.LINE}px`;
    byId("flame-detail").textContent = "Choose a frame to zoom into it, and one above to zoom out.";
    if (hadFocus) frame.focus({ preventScroll: true });
  }
}
