"use strict";
// The timeline: loads the rows that are on the screen, and draws them.

class Timeline {
  static MOST_CELLS = 40000; // of all rows together
  static FRAME_MS = 12;
  static MOST_ARROWS = 200;
  static MOST_ARROW_THREADS = 1024;

  constructor() {
    [this.canvas, this.scroller] = [byId("lanes"), byId("scroller")];
    this.loaded = new Map(); // by a row's key: its lanes
    this.messages = { list: [], oneIn: 1 };
    this.arrows = [];
    this.redraw = coalesced(() => this.draw(), nextFrame);
    const load = coalesced(() =>
      Promise.all([this.loadLanes(), this.loadMessages()]).then(() => this.draw()),
    );
    // Drawing the old data in its new place is smoother, unless that would hold up the new.
    this.refresh = () => (load(), this.isSlowToDraw || this.redraw());
    this.names = new RowNames((row, suffix) => this.fold(row, suffix));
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
    this.followTop();
  }

  followTop() {
    const top = this.layout.heightAt(view.top);
    if (Math.abs(top - this.scroller.scrollTop) > 2) this.scroller.scrollTop = top;
    this.scrolledTo = this.scrollTop;
    this.refresh();
  }

  // The browser also tells of our own scrolling, and Firefox of some that has not moved anything.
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
    if (depth >= row.lines && row.lines < row.location.depth && depth < RowLayout.MOST_LINES)
      this.fold(row, "-all");
    row = this.layout.byLocation.get(id);
    const room = this.scroller.clientHeight;
    const bottom = Math.max(
      this.layout.topOf(row, Math.min(depth + 1, row.lines)),
      Math.min(row.to, row.from + room),
    );
    const top = Math.max(row.from, bottom - room);
    const margin =
      top < this.scrollTop || bottom > this.scrollTop + room ? (room - (bottom - top)) / 2 : 0;
    this.scrollInto(top - margin, bottom + margin);
    byId("timeline").scrollIntoView({ block: "nearest" });
  }

  async loadLanes() {
    const [{ from, to, width, perPixel }, shown] = [this.scale, this.shownRows];
    if (width === 0) return;
    const cells = sumOf(shown, (row) => width * (1 + row.lines / 2));
    const cell = Math.floor(perPixel * Math.max(cells / Timeline.MOST_CELLS, 1));
    const lanes = shown.map((row) => ({ locations: idsOf(row.drawn), depth: row.lines }));
    const answer = await source.lanes({ from, to, cell, lanes });
    if (this.loaded.size > 2 * shown.length) this.loaded.clear();
    shown.forEach((row, i) => this.loaded.set(row.key, answer[i]));
  }

  // Arrows between folded groups would say little.
  async loadMessages() {
    const shown = this.shownRows.filter((row) => row.level > 1 && !(row.isOpen && row.children));
    const ids = idsOf(shown.flatMap((row) => row.members)).slice(0, Timeline.MOST_ARROW_THREADS);
    const query = { from: view.from, to: view.to, locations: ids, most: Timeline.MOST_ARROWS };
    this.messages =
      view.messages && ids.length > 0 ? await source.messages(query) : { list: [], oneIn: 1 };
  }

  drawRow(pen, scale, row) {
    const { layout } = this;
    const [lanes, top] = [this.lanesOf(row), row.from - this.scrollTop];
    const topOf = (line) => layout.topOf(row, line) - this.scrollTop;
    const topOfLocation = (id) =>
      layout.byLocation.has(id) ? layout.byLocation.get(id).from - this.scrollTop : null;
    if (row.drawn.length > 1 || lanes.length === 0 || (row.isOpen && row.children)) return;
    const [[lane], [location]] = [lanes, row.drawn];
    if (row.lines < location.depth) drawStripNames(pen, scale, lane, top, row.strip - 1);
    if (view.critical) drawCriticalPath(pen, scale, lane, top, topOfLocation);
    if (isBlamed(location)) drawCause(pen, scale, lane, top, topOf(row.lines) - top - 1);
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
    const [began, pixels] = [performance.now(), new Pixels(scale.width, height)];
    const strips = new Strips(scale, pixels);
    const gap = layout.stripHeight >= 5 ? 1 : 0;
    const middleOf = (id) => {
      const row = layout.byLocation.get(id);
      return row ? row.from + row.strip / 2 - this.scrollTop : null;
    };
    drawBackground(pen, scale, height);
    for (const row of shown)
      strips.add(this.lanesOf(row), row.from - this.scrollTop, row.strip - gap, view.critical);
    const labels = fillStacks(pixels, scale, layout, this.scrollTop, shown, (row) =>
      this.lanesOf(row),
    );
    pixels.draw(pen);
    for (const label of labels) drawLabel(pen, ...label);
    for (const row of shown) this.drawRow(pen, scale, row);
    this.arrows = shortenLong(arrowsOf(this.messages.list, scale, middleOf), scale.width);
    drawArrows(pen, this.arrows, scale.width, palette.ink, 1);
    drawSelection(pen, scale, layout, this.scrollTop, middleOf);
    this.names.draw(layout, shown, this.scrollTop);
    drawAxis(scale);
    this.cursor.refresh();
    byId("legend").replaceChildren(...[...strips.seen].sort((a, b) => a - b).map(kindKey));
    byId("time-range").textContent =
      `${duration(view.to - view.from)} from ${instant(view.from, (view.to - view.from) / 200)}`;
    byId("timeline-note").textContent = byId("timeline-note").title = this.notesOn(shown, scale)
      .filter(Boolean)
      .join(" ");
    this.isSlowToDraw = performance.now() - began > Timeline.FRAME_MS;
  }
}
