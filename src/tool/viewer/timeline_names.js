"use strict";
// The names beside the rows that are on the screen. They are the buttons that fold those rows.

class RowNames {
  constructor(fold) {
    this.fold = fold;
  }

  place(element, key, top, height) {
    element.dataset.key = key;
    Object.assign(element.style, { top: `${top - this.scrollTop}px`, height: `${height}px` });
    return element;
  }

  // Of thin rows, only every few have their name written out.
  nameOf(row) {
    const { stripHeight } = this.layout;
    const isLabelled = row.index % roundStep(Math.max(11 / stripHeight, 1)) === 0;
    const text = this.isNarrow ? row.label.replace(/^ranks /, "") : row.label;
    const name = button(isLabelled && elided(text), () => row.canOpen && this.fold(row), {
      className: `row-name level-${row.level}`,
      ariaLabel: row.location?.name ?? row.label,
      title: row.label,
    });
    name.style.paddingLeft = `${row.indent * 10}px`;
    name.classList.toggle("thin", stripHeight < 11);
    name.classList.toggle("quiet", row.location?.isIdle ?? false);
    if (row.canOpen) name.ariaExpanded = row.isOpen;
    return this.place(name, row.key, row.from, stripHeight);
  }

  moreLinesOf(row) {
    if (!row.isOpen || !(row.location?.depth > RowLayout.FIRST_LINES)) return [];
    const hidden = row.location.depth - row.lines;
    const text = hidden > 0 ? `${hidden} deeper` : "fewer";
    const more = button(text, () => this.fold(row, "-all"), { className: "more-lines" });
    const top = this.layout.topOf(row, RowLayout.FIRST_LINES - 1);
    return [this.place(more, `${row.key}-all`, top, this.layout.lineHeight)];
  }

  draw(layout, shown, scrollTop) {
    if (layout === this.layout && scrollTop === this.scrollTop) return;
    Object.assign(this, { layout, scrollTop });
    const list = byId("row-names");
    this.isNarrow = list.clientWidth < 110;
    const focused = list.contains(document.activeElement) && document.activeElement.dataset.key;
    const names = shown.flatMap((row) => [this.nameOf(row), ...this.moreLinesOf(row)]);
    list.replaceChildren(...names);
    names.find((name) => name.dataset.key === focused)?.focus({ preventScroll: true });
  }
}
