"use strict";
/* global report, rows, byId, make, duration, percent, pathText */
/* exported FlameGraph */

class FlameGraph {
  static LINE = 22;
  static THINNEST = 0.002;
  static DEEPEST = 40;
  static MOST_ABOVE = 8;

  constructor() {
    const children = rows.filter((row) => !row.parent);
    const inclusive = children.reduce((sum, row) => sum + row.inclusive, 0);
    this.all =
      children.length === 1 ? children[0] : { name: "All", kind: "root", inclusive, children };
    this.draw(this.all);
  }

  frame(row, line, left, width) {
    const text = `${pathText(row)}: ${duration(row.inclusive)}, ${percent(Math.min(row.inclusive / (report.allTime || 1), 1))}`;
    const frame = make(
      "button",
      { type: "button", className: `frame ${row.kind}`, title: text },
      width > 0.02 ? row.name : "",
    );
    const describe = () => (byId("flame-detail").textContent = text);
    frame.ariaLabel = text;
    Object.assign(frame.style, {
      top: `${line * FlameGraph.LINE}px`,
      left: `${100 * left}%`,
      width: `${100 * width}%`,
    });
    frame.addEventListener("pointerenter", describe);
    frame.addEventListener("focus", describe);
    frame.addEventListener("click", () => this.draw(row).focus());
    this.lines = Math.max(this.lines, line + 1);
    byId("frames").append(frame);
    return frame;
  }

  drawCallees(row, line, left, whole, lastLine) {
    for (const child of line <= lastLine ? row.children : []) {
      const width = child.inclusive / whole;
      if (width >= FlameGraph.THINNEST) {
        this.frame(child, line, left, width);
        this.drawCallees(child, line + 1, left, whole, lastLine);
      }
      left += width;
    }
  }

  // Gives the frame of the row, which takes the whole width.
  draw(row) {
    const above = [];
    for (
      let at = row.parent;
      at && at !== this.all && above.length < FlameGraph.MOST_ABOVE;
      at = at.parent
    )
      above.unshift(at);
    if (row !== this.all) above.unshift(this.all);
    this.lines = 0;
    byId("frames").replaceChildren();
    above.forEach((caller, line) => this.frame(caller, line, 0, 1));
    const frame = this.frame(row, above.length, 0, 1);
    this.drawCallees(row, above.length + 1, 0, row.inclusive, above.length + FlameGraph.DEEPEST);
    byId("frames").style.height = `${this.lines * FlameGraph.LINE}px`;
    return frame;
  }
}
