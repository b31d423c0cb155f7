"use strict";
// Answers the questions of ServerSource from the data that a saved page holds.

class FileSource {
  static MOST_MATRIX_ROWS = 128;

  constructor() {
    if (!trace) return;
    const { timeline, messages, series, sums } = trace.held;
    const lanes = decodeLanes(timeline, timeline.cell);
    this.laneOf = new Map(timeline.locations.map((id, i) => [id, lanes[i]]));
    this.allMessages = decodeMessages(messages);
    this.allSeries = series.map(decodeSeries);
    this.summed = summedLocations(ranks);
    this.allSums = decodeSums(sums, this.summed);
  }

  async lanes({ lanes }) {
    return lanes.map((lane) => lane.locations.map((id) => this.laneOf.get(id)).filter(Boolean));
  }

  async messages({ from, to, locations: ids, most }) {
    const wanted = new Set(ids);
    const list = this.allMessages.list.filter(
      ({ sender, receiver, sent, received }) =>
        Math.min(sent, received) <= to &&
        Math.max(sent, received) >= from &&
        (wanted.has(sender) || wanted.has(receiver)),
    );
    const stride = Math.ceil(list.length / most) || 1;
    const isKept = ({ sent, sender }) =>
      (Math.imul(sent + sender, 0x9e3779b1) >>> 8) % stride === 0;
    return { oneIn: this.allMessages.oneIn * stride, list: list.filter(isKept) };
  }

  async series({ metric, locations: ids }) {
    return this.allSeries.filter((one) => one.metric === metric && ids.includes(one.location));
  }

  addUp(id, { from, to, rows: marked }, sums) {
    const [lane, own] = [this.laneOf.get(id), { kinds: KINDS.map(() => 0), marked: 0 }];
    const amountsOf = (row) => sums.paths.get(row) ?? sums.paths.set(row, [0, 0, 0, 0]).get(row);
    sums.isEstimate ||= !lane;
    if (!lane) return;
    sums.locations.set(id, own);
    eachWithin(lane.spans, from, to, (span) => {
      const ns = Math.min(span.to, to) - Math.max(span.from, from);
      const row = rowOf(span.path);
      if (ns === 0 || !row) return;
      const amounts = amountsOf(row);
      sums.isEstimate ||= span.shares !== null;
      for (let kind = 0; kind < KINDS.length; kind++) own.kinds[kind] += ns * shareOf(span, kind);
      own.marked += marked.has(row.id) ? ns : 0;
      amounts[0] += ns;
      amounts[2] += ns * (shareOf(span, MPI_WAITING) + shareOf(span, THREAD_WAITING));
      amounts[3] += ns * shareOf(span, CRITICAL);
    });
    for (const line of lane.lines)
      eachWithin(line, from, to, (call) => {
        if (call.from >= from && call.from < to && call.path.children) amountsOf(call.path)[1]++;
      });
  }

  addUpTraffic({ from, to, locations: ids }, sums) {
    const numbers = [...new Set(ids.map((id) => locations.get(id).rank))];
    const step = (sums.step = Math.ceil(numbers.length / FileSource.MOST_MATRIX_ROWS) || 1);
    const places = new Map(numbers.map((rank, i) => [rank, Math.floor(i / step)]));
    const placeOf = (id) => places.get(locations.get(id)?.rank) ?? -1;
    const [wanted, traffic, sizes] = [new Set(ids), new Map(), new Map()];
    const { oneIn, list } = this.allMessages;
    const add = (map, key, bytes) => {
      const total = map.get(`${key}`) ?? map.set(`${key}`, [...key, 0, 0]).get(`${key}`);
      total[key.length] += oneIn;
      total[key.length + 1] += oneIn * bytes;
    };
    for (const { sender, receiver, sent, bytes } of list) {
      if (!wanted.has(sender) || sent < from || sent >= to) continue;
      add(sizes, [bytes && bytes.toString(2).length], bytes);
      if (receiver >= 0) add(traffic, [placeOf(sender), placeOf(receiver)], bytes);
    }
    sums.traffic = [...traffic.values()];
    sums.sizes = [...sizes.values()].sort(([a], [b]) => a - b);
    sums.isTrafficEstimate = oneIn > 1;
  }

  // The page has exact sums of all that it holds. Those of a part come from its lanes.
  async sums(query) {
    const sums = { paths: new Map(), locations: new Map(), isEstimate: false };
    const isAll =
      query.from <= trace.from &&
      query.to >= trace.to &&
      query.locations.length === this.summed.length;
    const marked = new Set(query.rows);
    for (const id of isAll && marked.size === 0 ? [] : query.locations)
      this.addUp(id, { ...query, rows: marked }, sums);
    if (!isAll) this.addUpTraffic(query, sums);
    else
      for (const [id, own] of this.allSums.locations)
        own.marked = sums.locations.get(id)?.marked ?? 0;
    return isAll ? this.allSums : sums;
  }

  async next({ from, to, locations: ids, rows: wanted }) {
    const [found, isWanted] = [{ location: null, time: to }, new Set(wanted)];
    for (const id of ids)
      for (const line of this.laneOf.get(id)?.lines ?? [])
        eachWithin(line, from, found.time, (call) => {
          if (call.from >= from && call.from < found.time && isWanted.has(rowOf(call.path)?.id))
            Object.assign(found, { location: id, time: call.from });
        });
    return found;
  }

  // A page may be passed on, so it holds none of the program's source.
  async sourceLines() {
    return null;
  }
}

const summedLocations = (list) =>
  idsOf(list.flatMap((rank) => rank.locations).filter((one) => one.hasCalls && !one.isIdle));
