"use strict";
// The timeline: loads the rows that are on the screen, and draws them.

class Timeline {
  static MOST_CELLS = 40000; // of all rows together
  static MOST_ARROWS = 200;
  static MOST_ARROW_THREADS = 1024;

  constructor() {
    [this.canvas, this.scroller] = [byId("lanes"), byId("scroller")];
    this.loaded = new Map(); // by a row's key: its lanes
    this.messages = { list: [], oneIn: 1 };
    this.arrows = [];
    this.redraw = coalesced(() => this.draw(), nextFrame);
    const [loadLanes, loadMessages] = [
      coalesced(() => this.loadLanes()),
      coalesced(() => this.loadMessages()),
    ];
    this.refresh = () => (loadLanes(), loadMessages(), this.redraw());
    this.cursor = new TimelineCursor(this);
    this.bindControls();
    new Overview();
    onView("ranks level height flipped sort", () => this.layOut());
    onView("from to messages", this.refresh);
    onView("search finding critical", this.redraw);
    onView("top", () => this.followTop());
    onTotals(() => view.sort !== "rank" && this.layOut());
    onSelection(this.redraw);
    onLayout(this.scroller, () => this.layOut());
    this.scroller.addEventListener("scroll", () => this.noteScroll());
    this.layOut();
  }

  bindControls() {
    const resize = (factor) =>
      changeView({ height: clamp(Math.round(this.layout.stripHeight * factor), 3, 96) });
    bindControl("sort", "sort");
    bindControl("show-messages", "messages");
    bindControl("show-critical", "critical");
    byId("level").onchange = () =>
      changeView({ level: byId("level").value, flipped: "", height: 0, top: 0 });
    byId("sort").addEventListener("change", () => changeView({ top: 0 }));
    byId("zoom-in").onclick = () => zoomView(1 / 2);
    byId("zoom-out").onclick = () => zoomView(2);
    byId("zoom-all").onclick = () => jumpView({ from: FIRST_VIEW.from, to: FIRST_VIEW.to });
    byId("taller").onclick = () => resize(1.4);
    byId("shorter").onclick = () => resize(1 / 1.4);
    byId("show-help").onclick = () => byId("help").showModal();
  }

  get scale() {
    return scaleOf(view.from, view.to, this.canvas.clientWidth);
  }

  get scrollTop() {
    return Math.round(this.scroller.scrollTop);
  }

  get shownRows() {
    const shown = [];
    eachWithin(
      this.layout.rows,
      this.scrollTop,
      this.scrollTop + this.scroller.clientHeight,
      (row) => shown.push(row),
    );
    return shown;
  }

  lanesOf(row) {
    return this.loaded.get(row.key) ?? [];
  }

  layOut() {
    const room = this.scroller.clientHeight;
    this.layout = new RowLayout(room);
    byId("level").value = this.layout.level;
    byId("all-rows").style.height = `${Math.max(this.layout.height, room)}px`;
    byId("shown-rows").style.height = `${room}px`;
    byId("timeline").style.setProperty(
      "--scrollbar",
      `${this.scroller.offsetWidth - this.scroller.clientWidth}px`,
    );
    byId("timeline").style.setProperty("--axis-top", `${byId("time-axis").offsetTop}px`);
    this.namesAt = null;
    this.followTop();
    this.refresh();
  }

  followTop() {
    const top = this.layout.heightAt(view.top);
    if (Math.abs(top - this.scroller.scrollTop) > 2) this.scroller.scrollTop = top;
  }

  // Firefox may tell of scrolling that has not moved anything.
  noteScroll() {
    if (this.scrolledTo === this.scrollTop) return;
    this.scrolledTo = this.scrollTop;
    changeView({ top: Number(this.layout.placeAt(this.scroller.scrollTop).toFixed(3)) });
    this.refresh();
  }

  scrollInto(top, bottom) {
    this.scroller.scrollTop = Math.min(
      Math.max(this.scrollTop, bottom - this.scroller.clientHeight),
      top,
    );
    this.noteScroll();
  }

  fold(row, suffix = "") {
    changeView({ level: this.layout.level, flipped: this.layout.flip(row.key + suffix) });
  }

  // Unfolds and scrolls until the location's calls are on the screen, down to that depth.
  reveal(id, depth = 0) {
    if (!this.layout.byLocation.has(id)) changeView({ ranks: "" });
    let row;
    while ((row = this.layout.byLocation.get(id))?.canOpen && !row.isOpen) this.fold(row);
    if (!row) return;
    if (depth >= row.lines && row.lines < row.location.depth) this.fold(row, "-all");
    row = this.layout.byLocation.get(id);
    const room = this.scroller.clientHeight;
    const bottom = Math.max(this.layout.topOf(row, depth + 1), Math.min(row.to, row.from + room));
    const top = Math.max(row.from, bottom - room);
    const margin =
      top < this.scrollTop || bottom > this.scrollTop + room ? (room - (bottom - top)) / 2 : 0;
    this.scrollInto(top - margin, bottom + margin);
    byId("timeline").scrollIntoView({ block: "nearest" });
  }

  async loadLanes() {
    const [{ from, to, width, perPixel }, shown] = [this.scale, this.shownRows];
    if (width === 0) return;
    const cells = sumOf(shown, (row) => width * (1 + row.lines / 4));
    const cell = Math.floor(perPixel * Math.max(cells / Timeline.MOST_CELLS, 1));
    const lanes = shown.map((row) => ({ locations: idsOf(row.drawn), depth: row.lines }));
    const answer = await source.lanes({ from, to, cell, lanes });
    if (this.loaded.size > 2 * shown.length) this.loaded.clear();
    shown.forEach((row, i) => this.loaded.set(row.key, answer[i]));
    this.redraw();
  }

  // Arrows between folded groups would say little.
  async loadMessages() {
    const shown = this.shownRows.filter((row) => row.level > 1 && !(row.isOpen && row.children));
    const ids = idsOf(shown.flatMap((row) => row.members)).slice(0, Timeline.MOST_ARROW_THREADS);
    const query = { from: view.from, to: view.to, locations: ids, most: Timeline.MOST_ARROWS };
    this.messages =
      view.messages && ids.length > 0 ? await source.messages(query) : { list: [], oneIn: 1 };
    this.redraw();
  }

  nameOf(row, isLabelled) {
    const { stripHeight, lineHeight } = this.layout;
    const properties = {
      className: `row-name level-${row.level}`,
      ariaLabel: row.location?.name ?? row.label,
      title: row.label,
    };
    const name = button(
      isLabelled && elided(row.label),
      () => row.canOpen && this.fold(row),
      properties,
    );
    const place = (element, top, height) =>
      Object.assign(element.style, { top: `${top - this.scrollTop}px`, height: `${height}px` }) &&
      element;
    name.dataset.key = row.key;
    name.style.paddingLeft = `${row.indent * 10}px`;
    name.classList.toggle("thin", stripHeight < 11);
    name.classList.toggle("quiet", row.location?.isIdle ?? false);
    if (row.canOpen) name.ariaExpanded = row.isOpen;
    if (!row.isOpen || !(row.location?.depth > RowLayout.FIRST_LINES))
      return [place(name, row.from, stripHeight)];
    const hidden = row.location.depth - row.lines;
    const more = button(hidden > 0 ? `${hidden} deeper` : "fewer", () => this.fold(row, "-all"), {
      className: "more-lines",
    });
    more.dataset.key = `${row.key}-all`;
    return [
      place(name, row.from, stripHeight),
      place(more, this.layout.topOf(row, RowLayout.FIRST_LINES - 1), lineHeight),
    ];
  }

  // Of thin rows, only every few have their name written out.
  drawNames(shown) {
    if (this.namesAt === this.scrollTop) return;
    const every = roundStep(Math.max(11 / this.layout.stripHeight, 1));
    const focused =
      byId("row-names").contains(document.activeElement) && document.activeElement.dataset.key;
    const names = shown.flatMap((row) => this.nameOf(row, row.index % every === 0));
    this.namesAt = this.scrollTop;
    byId("row-names").replaceChildren(...names);
    names.find((name) => name.dataset.key === focused)?.focus({ preventScroll: true });
  }

  drawRow(pen, scale, row) {
    const { layout } = this;
    const [lanes, top] = [this.lanesOf(row), row.from - this.scrollTop];
    const topOf = (line) => layout.topOf(row, line) - this.scrollTop;
    const topOfLocation = (id) =>
      layout.byLocation.has(id) ? layout.byLocation.get(id).from - this.scrollTop : null;
    if (row.drawn.length > 1 || lanes.length === 0 || (row.isOpen && row.children)) return;
    const [lane] = lanes;
    if (row.lines < row.drawn[0].depth) drawStripNames(pen, scale, lane, top, row.strip - 1);
    drawStack(pen, scale, lane, row.lines, topOf, layout.lineHeight - 1);
    if (view.critical) drawCriticalPath(pen, scale, lane, top, topOfLocation);
    const culprit = report.findings[view.finding]?.culprit;
    if (marks.cause.size > 0 && (culprit ?? row.drawn[0].rank) === row.drawn[0].rank)
      eachRun(
        lane,
        scale,
        (span) => marks.withinCause.has(rowOf(span.path)),
        (left, right) =>
          outline(
            pen,
            palette.cause,
            left,
            right,
            top,
            row.to - row.from - (row.lines > 0 ? RowLayout.GAP : 1),
          ),
      );
  }

  // The finding's instance is a band behind all rows.
  drawBackground(pen, scale, height) {
    const { from, to } = report.findings[view.finding] ?? {};
    pen.fillStyle = palette.rule;
    pen.globalAlpha = 0.6;
    for (const { x } of ticksOf(scale)) pen.fillRect(x, 0, 1, height);
    pen.fillStyle = palette.cause;
    pen.globalAlpha = 0.1;
    const [left, right] = [from, to].map((ns) => clamp(scale.x(ns), 0, scale.width));
    if (to) pen.fillRect(left, 0, right - left, height);
    pen.globalAlpha = 1;
  }

  drawSelection(pen, scale, middleOf) {
    const { call, location: id, message } = selection;
    const row = call && this.layout.byLocation.get(id);
    if (message)
      drawArrows(pen, arrowsOf([message], scale, middleOf), scale.width, palette.accent, 2.5);
    if (!row || call.to < scale.from || call.from > scale.to) return;
    const line = call.depth < row.lines ? call.depth : -1;
    const [left, right] = [call.from, call.to].map((ns) => clamp(scale.x(ns), -4, scale.width + 4));
    const height = line < 0 ? row.strip : this.layout.lineHeight;
    outline(
      pen,
      palette.ink,
      left,
      right,
      this.layout.topOf(row, line) - this.scrollTop - 1,
      height + 1,
    );
  }

  notesOn(shown, scale) {
    const all = shown
      .map((row) => ({ row, lanes: this.lanesOf(row) }))
      .filter(({ row }) => this.loaded.has(row.key));
    const members = ({ lanes }) => sumOf(lanes, (lane) => lane.members);
    const partial = all.filter((one) => members(one) < one.row.drawn.length);
    const cell = trace.held?.timeline.cell ?? 0;
    const [seen, wanted] = [sumOf(partial, members), sumOf(partial, (one) => one.row.drawn.length)];
    return [
      cell > 2 * scale.perPixel &&
        `This page is summarised in steps of ${duration(cell)}; “unitrace view” shows every call.`,
      wanted > 0 &&
        report.isServed &&
        `Folded rows show a sample of their threads, ${count(seen)} of ${count(wanted)}.`,
      wanted > 0 &&
        !report.isServed &&
        `This page holds ${count(seen)} of the ${count(wanted)} threads of these rows.`,
      trace.locations.leftOut > 0 &&
        `This page lacks the last ${count(trace.locations.leftOut)} threads.`,
      this.messages.oneIn > 1 && `One message in ${count(this.messages.oneIn)} is drawn.`,
    ];
  }

  draw() {
    const [{ pen, height }, { scale, layout }, shown] = [paint(this.canvas), this, this.shownRows];
    if (scale.width === 0) return;
    const strips = new StripImage(scale, height);
    const gap = layout.stripHeight >= 5 ? 1 : 0;
    const middleOf = (id) => {
      const row = layout.byLocation.get(id);
      return row ? row.from + row.strip / 2 - this.scrollTop : null;
    };
    this.drawBackground(pen, scale, height);
    for (const row of shown)
      strips.add(this.lanesOf(row), row.from - this.scrollTop, row.strip - gap, view.critical);
    strips.draw(pen);
    for (const row of shown) this.drawRow(pen, scale, row);
    this.arrows = arrowsOf(this.messages.list, scale, middleOf);
    drawArrows(pen, this.arrows, scale.width, palette.ink, 1);
    this.drawSelection(pen, scale, middleOf);
    this.drawNames(shown);
    drawAxis(scale);
    this.cursor.refresh();
    byId("legend").replaceChildren(...[...strips.seen].sort((a, b) => a - b).map(kindKey));
    byId("time-range").textContent =
      `${rangeText(view.from, view.to)} (${duration(view.to - view.from)})`;
    byId("timeline-note").textContent = byId("timeline-note").title = this.notesOn(shown, scale)
      .filter(Boolean)
      .join(" ");
  }
}
