"use strict";
/* global Timeline, byId, make, duration, count, colour, paint, onLayout, decode, placeBefore */
/* exported CounterChart */

// One counter of all ranks, over the time that the timeline shows.
class CounterChart {
  static HEIGHT = 180;

  constructor(data, timeline) {
    this.data = data;
    this.timeline = timeline;
    const metrics = Object.fromEntries(data.series.map((one) => [one.metric, one.about]));
    for (const [value, { name, unit, isRate }] of Object.entries(metrics)) {
      const label = `${name}${unit && unit !== "#" ? ` (${unit})` : ""}${isRate ? " per second" : ""}`;
      byId("counter-choice").append(make("option", { value }, label));
    }
    byId("counter-note").textContent = [
      data.stepNs > 1 && `Summarised: at most one value for every ${duration(data.stepNs / 1e9)}.`,
      data.seriesLeftOut > 0 && `${count(data.seriesLeftOut)} more series are left out.`,
    ]
      .filter(Boolean)
      .join(" ");
    byId("counter-choice").addEventListener("input", () => this.choose());
    timeline.followers.push(() => this.draw());
    onLayout(() => this.choose());
  }

  choose() {
    this.series = this.data.series
      .filter((one) => one.metric === byId("counter-choice").value)
      .sort((a, b) => a.location - b.location)
      .map((one) => ({ name: one.name, ...decode(one.points, this.data.stepNs) }));
    this.least = { value: Infinity };
    this.most = { value: -Infinity };
    for (const { name, values } of this.series) {
      for (const value of values) {
        if (value < this.least.value) this.least = { value, name };
        if (value > this.most.value) this.most = { value, name };
      }
    }
    byId("counter-detail").textContent = this.most.name
      ? `From ${count(this.least.value)} on ${this.least.name} to ${count(this.most.value)} on ${this.most.name}; each line is a rank or thread.`
      : "It has no finite value.";
    this.draw();
  }

  draw() {
    const { pen, width } = paint(byId("counter-chart"), CounterChart.HEIGHT);
    if (!this.most.name) return;
    const [low, high] = [Math.min(0, this.least.value), Math.max(0, this.most.value)];
    const yOf = (value) => 8 + (CounterChart.HEIGHT - 16) * (1 - (value - low) / (high - low || 1));
    for (const value of [low, (low + high) / 2, high]) {
      pen.fillStyle = colour("quiet");
      pen.fillText(count(value), 0, yOf(value));
      pen.fillStyle = colour("rule");
      pen.fillRect(Timeline.MARGIN, yOf(value), width, 1);
    }
    pen.rect(Timeline.MARGIN, 0, width, CounterChart.HEIGHT);
    pen.clip();
    pen.strokeStyle = pen.fillStyle = colour("accent");
    pen.globalAlpha = Math.max(0.15, 1 / Math.sqrt(this.series.length));
    for (const { times, values } of this.series) {
      const first = Math.max(0, placeBefore(times, this.timeline.from));
      const last = Math.min(times.length - 1, placeBefore(times, this.timeline.to) + 1);
      pen.beginPath();
      for (let i = first; i <= last; i++) {
        const [x, y] = [this.timeline.xOf(times[i]), yOf(values[i])];
        pen.lineTo(x, y);
        if (last - first < 50) pen.fillRect(x - 1.5, y - 1.5, 3, 3);
      }
      pen.stroke();
    }
  }
}
