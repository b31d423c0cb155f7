"use strict";
// One counter over the timeline's range, with a line for each of the locations on the screen.

const counterTitle = ({ name, unit }) => `${name}${unit && unit !== "#" ? ` (${unit})` : ""}`;
const readingKey = (metric, location, ns, value) => `reading:${metric}:${location}:${ns}:${value}`;

class CounterChart {
  static MOST_SERIES = 8;
  static MARGIN = 9;

  constructor(timeline) {
    this.timeline = timeline;
    this.canvas = byId("counter-chart");
    this.series = [];
    const option = (text, value) => make("option", { value }, text);
    const options = trace.counters.list.map((one) => option(counterTitle(one), one.metric));
    byId("counter-choice").append(option("Counters…", -1), ...options);
    bindControl("counter-choice", "counter", Number);
    bindControl("counter-log", "log");
    this.redraw = coalesced(() => this.draw(), nextFrame);
    const load = coalesced(() => this.load());
    onView("counter from to ranks top level flipped sort", () => (load(), this.redraw()));
    onView("log", this.redraw);
    onSelection(this.redraw);
    onLayout(this.canvas, load);
    new TimeGestures(this.canvas, {
      hover: (point) => this.hover(point),
      leave: () => (showTooltip(null), showCursorLine(null)),
      tap: (point) => this.pick(this.nearest(point)),
    });
    this.canvas.addEventListener("keydown", (event) => this.press(event));
  }

  get counter() {
    return trace.counters.list.find((one) => one.metric === view.counter);
  }

  // Those of the ranks on the screen come first.
  chooseLocations(counter) {
    const ranksOf = (list) => new Set(list.map((one) => one.rank));
    const chosen = new Set(chosenRanks().map((rank) => rank.number));
    const shown = ranksOf(this.timeline.shownRows.flatMap((row) => row.members));
    const all = counter.locations.filter((id) => chosen.has(locations.get(id).rank));
    const near = all.filter((id) => shown.has(locations.get(id).rank));
    this.available = all.length;
    return (near.length > 0 ? near : all).slice(0, CounterChart.MOST_SERIES);
  }

  async load() {
    const { counter } = this;
    byId("counters").classList.toggle("folded", !counter);
    const { from, to, perPixel } = scaleOf(
      view.from,
      view.to,
      Math.max(this.canvas.clientWidth, 1),
    );
    const query = counter && { from, to, cell: Math.floor(perPixel), metric: counter.metric };
    this.series = counter
      ? await source.series({ ...query, locations: this.chooseLocations(counter) })
      : [];
    this.redraw();
  }

  // A point lasts from `from` to `to`. A level holds until the next reading, and a rate is about the
  // time since the last. A total is drawn as its rate, over at least two pixels.
  pointsOf({ readings }, scale) {
    const first = Math.max(placeBefore(readings, scale.from), 0);
    const shown = readings.slice(first, placeBefore(readings, scale.to) + 2);
    const isRate = this.counter.unit.endsWith("/s");
    const pointOf = (reading, i) => ({
      reading,
      value: reading.value,
      from: isRate ? (shown[i - 1] ?? reading).from : reading.from,
      to: isRate ? reading.from : (shown[i + 1]?.from ?? scale.to),
    });
    if (!this.counter.isTotal)
      return shown.map(pointOf).filter(({ from, to }) => from <= scale.to && to >= scale.from);
    const points = [];
    let before = shown[0];
    for (const reading of shown.slice(1)) {
      const ns = reading.from - before.from;
      if (ns === 0 || (ns < 2 * scale.perPixel && reading !== shown.at(-1))) continue;
      points.push({
        reading,
        value: ((reading.value - before.value) * 1e9) / ns,
        from: before.from,
        to: reading.from,
      });
      before = reading;
    }
    return points;
  }

  // Gives the height of a value, and the values to label. A logarithmic axis puts those that are
  // not positive at its foot.
  static axisOf(values, height) {
    const usable = view.log ? values.filter((value) => value > 0) : values;
    const [least, most] = [Math.min, Math.max].map((pick) =>
      usable.reduce((a, b) => pick(a, b), usable[0] ?? 1),
    );
    const place = (value) => (view.log ? Math.log10(Math.max(value, least)) : value);
    const [low, span] = [place(least), place(most) - place(least)];
    const room = height - 2 * CounterChart.MARGIN;
    const y = (value) =>
      CounterChart.MARGIN + room * (span > 0 ? 1 - (place(value) - low) / span : 0.5);
    const isByPowers = view.log && span >= 1.5;
    const step = isByPowers ? Math.ceil(span / 4) : roundStep((most - least) / 5);
    const [start, end] = isByPowers ? [low, low + span] : [least, most];
    const ticks = span > 0 ? [] : [least];
    for (
      let i = 0, first = Math.ceil(start / step);
      span > 0 && i < 6 && (first + i) * step <= end;
      i++
    )
      ticks.push(
        Number((isByPowers ? 10 ** ((first + i) * step) : (first + i) * step).toPrecision(15)),
      );
    return { y, ticks };
  }

  drawLine(pen, scale, { points, colour }) {
    const x = (ns) => clamp(scale.x(ns), -5, scale.width + 5);
    pen.strokeStyle = pen.fillStyle = colour;
    pen.lineWidth = 1.25;
    pen.beginPath();
    for (const { from, to, value } of points)
      for (const ns of [from, to]) pen.lineTo(x(ns), this.axis.y(value));
    pen.stroke();
    for (const { reading, value } of points.length < scale.width / 8 ? points : [])
      pen.fillRect(x(reading.from) - 2, this.axis.y(value) - 2, 4, 4);
  }

  draw() {
    const { pen, width, height } = paint(this.canvas);
    const scale = (this.scale = scaleOf(view.from, view.to, width));
    const series = this.series.filter((one) => one.metric === view.counter);
    this.lines = series.map((one, i) => ({
      ...one,
      points: this.pointsOf(one, scale),
      colour: palette.series[i],
    }));
    const values = this.lines.flatMap((line) => line.points.map((point) => point.value));
    this.axis = CounterChart.axisOf(values, height);
    this.drawLabels(values.length > 0 ? this.axis.ticks : []);
    if (values.length === 0)
      return this.counter && pen.fillText("No readings in this range.", 6, height / 2);
    pen.fillStyle = palette.rule;
    for (const tick of this.axis.ticks) pen.fillRect(0, Math.round(this.axis.y(tick)), width, 1);
    for (const line of this.lines) this.drawLine(pen, scale, line);
    const { line, point } = this.picked() ?? {};
    if (point) {
      const x = scale.x(point.reading.from);
      outline(pen, line.colour, x - 5, x + 5, this.axis.y(point.value) - 6, 12);
    }
  }

  drawLabels(ticks) {
    const label = (tick) => {
      const element = make("span", {}, `${exact(tick)}${this.counter.isTotal ? "/s" : ""}`);
      element.style.top = `${this.axis.y(tick)}px`;
      return element;
    };
    const key = (line) =>
      make("span", { className: "key" }, swatch(line.colour), locationName(line.location));
    const more = this.lines.length > 0 ? this.available - this.lines.length : 0;
    byId("counter-axis").replaceChildren(...ticks.map(label));
    byId("counter-key").replaceChildren(
      ...this.lines.map(key),
      more > 0 ? `and ${count(more)} not drawn` : "",
    );
  }

  picked() {
    const { metric, location: id, time, value } = selection.reading ?? {};
    const line = this.lines.find((one) => one.metric === metric && one.location === id);
    return (
      line && {
        line,
        point: line.points.find(({ reading }) => reading.from === time && reading.value === value),
      }
    );
  }

  nearest({ x, y }) {
    let [best, least] = [null, Infinity];
    for (const line of this.lines)
      for (const point of line.points) {
        const across = Math.abs(clamp(x, this.scale.x(point.from), this.scale.x(point.to)) - x);
        const distance = Math.hypot(across, (this.axis.y(point.value) - y) / 4);
        if (distance < least) [best, least] = [{ line, point }, distance];
      }
    return best;
  }

  hover({ x, y }) {
    const [{ line, point } = {}, box] = [
      this.nearest({ x, y }) ?? undefined,
      this.canvas.getBoundingClientRect(),
    ];
    const lines = point && [
      exact(point.reading.value),
      this.counter.isTotal && `${count(point.value)} per second up to then`,
      `${locationName(line.location)} at ${instant(point.reading.from)}`,
    ];
    showCursorLine(x);
    showTooltip(lines, box.left + x, box.top + y);
  }

  pick(target) {
    const reading = target?.point?.reading;
    if (reading)
      changeView({
        pick: readingKey(view.counter, target.line.location, reading.from, reading.value),
      });
  }

  press(event) {
    const move = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] }[
      event.key
    ];
    if (!move || this.lines.length === 0) return;
    event.preventDefault();
    const { line = this.lines[0], point } = this.picked() ?? {};
    const next = this.lines[clamp(this.lines.indexOf(line) + move[1], 0, this.lines.length - 1)];
    const place = !point
      ? 0
      : next === line
        ? line.points.indexOf(point) + move[0]
        : placeBefore(next.points, point.from);
    this.pick({ line: next, point: next.points[clamp(place, 0, next.points.length - 1)] });
  }
}
