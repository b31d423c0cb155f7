"use strict";
// The timeline's rows: groups of ranks, ranks and threads, folded, filtered and sorted. A row has a
// strip with the kinds of its time. An open thread has the lines of its call stack below that.
// Its strip is then thin, unless it has to name calls that are deeper than those lines.

class RowLayout {
  static LEVELS = ["groups", "ranks", "threads", "calls"];
  static MOST_UNGROUPED = 128;
  static FIRST_LINES = 8;
  static MOST_LINES = 256;
  static GAP = 6; // below a stack

  // The kinds of time by which rows can be sorted.
  static ORDERS = {
    waiting: [MPI_WAITING, THREAD_WAITING],
    working: ["computing", "io", "asleep", "no-core", "stalled"].map(kindNamed),
    mpi: [MPI, MPI_WAITING],
  };

  static fittingLevel(chosen, room) {
    const threads = chosen.flatMap((rank) => rank.locations).filter((one) => one.hasCalls);
    const lines = sumOf(threads, (one) => 0.9 + Math.min(one.depth, RowLayout.FIRST_LINES));
    if (lines * 10 <= Math.max(room, 300)) return "calls";
    if (threads.length <= 48) return "threads";
    return chosen.length <= RowLayout.MOST_UNGROUPED || view.sort !== "rank" ? "ranks" : "groups";
  }

  static weightOf(list) {
    const weigh = ({ id }) => {
      const own = totals.sums?.locations.get(id);
      const kinds = RowLayout.ORDERS[view.sort];
      return !own ? 0 : kinds ? sumOf(kinds, (kind) => own.kinds[kind]) : own.marked;
    };
    return sumOf(list, weigh) / list.length;
  }

  static sorted(nodes) {
    if (view.sort === "rank") return nodes;
    for (const node of nodes) node.weight = RowLayout.weightOf(node.drawn);
    return nodes.sort((a, b) => b.weight - a.weight);
  }

  // A node opens from `level` on. Its strip shows the mean of the locations that are `drawn`.
  static threadNode(location, label = location.title) {
    const members = [location];
    return { key: `t${location.id}`, label, level: 3, members, drawn: members, location };
  }

  static rankNode(rank) {
    const members = rank.locations.filter((one) => one.hasCalls);
    const counted = members.filter((one) => one.counts);
    const label = members.length === 1 ? members[0].name : `rank ${rank.number}`;
    if (members.length <= 1) return members.length > 0 && RowLayout.threadNode(members[0], label);
    const drawn = counted.length > 0 ? counted : members;
    const children = () => members.map((one) => RowLayout.threadNode(one));
    return { key: `r${rank.number}`, label, level: 2, members, drawn, children };
  }

  static groupNode(label, list) {
    const nodes = list.map(RowLayout.rankNode).filter(Boolean);
    const [members, drawn] = ["members", "drawn"].map((key) => nodes.flatMap((node) => node[key]));
    const key = `g${list[0].number}`;
    return nodes.length > 0 && { key, label, level: 1, members, drawn, children: () => nodes };
  }

  // Many ranks on one host are grouped by their numbers. Sorting compares all ranks with each other.
  static topNodes(chosen, level) {
    const hosts = new Map();
    for (const rank of chosen)
      (hosts.get(rank.host) ?? hosts.set(rank.host, []).get(rank.host)).push(rank);
    const isMany = chosen.length > RowLayout.MOST_UNGROUPED;
    if (level !== "groups" && (view.sort !== "rank" || (hosts.size === 1 && !isMany)))
      return chosen.map(RowLayout.rankNode);
    if (hosts.size > 1 || !isMany)
      return [...hosts].map(([host, list]) => RowLayout.groupNode(host || "(unknown host)", list));
    return [...groupsOf(chosen, roundStep(chosen.length / 25))].map((list) =>
      RowLayout.groupNode(ranksText(list.map((rank) => rank.number)), list),
    );
  }

  // `room` is the height that it should fill.
  constructor(room) {
    const chosen = chosenRanks();
    this.level = RowLayout.LEVELS.includes(view.level)
      ? view.level
      : RowLayout.fittingLevel(chosen, room);
    this.flipped = new Set(view.flipped.split(",").filter(Boolean));
    this.rows = [];
    this.byLocation = new Map(); // the innermost row that shows it
    this.add(RowLayout.topNodes(chosen, this.level).filter(Boolean), null);

    const open = this.rows.filter((row) => row.lines > 0);
    const lines = sumOf(open, (row) => row.lines + (row.lines < row.location.depth ? 0.4 : -0.2));
    const fitting = Math.floor(room / (this.rows.length + lines));
    const least = open.length > 0 || this.rows.length > 2 * RowLayout.MOST_UNGROUPED ? 12 : 4;
    const most = open.length > 0 ? 22 : 32;
    this.stripHeight =
      view.height > 0 ? clamp(Math.round(view.height), 3, 96) : clamp(fitting, least, most);
    this.lineHeight = clamp(this.stripHeight, 8, 24);
    this.height = 0;
    for (const row of this.rows) {
      row.from = this.height;
      row.strip =
        row.lines === row.location?.depth && row.isOpen
          ? Math.max(Math.round(0.4 * this.stripHeight), 3)
          : this.stripHeight;
      this.height += row.strip + (row.lines > 0 ? row.lines * this.lineHeight + RowLayout.GAP : 0);
      row.to = this.height;
    }
  }

  opensAtLevel(node) {
    return RowLayout.LEVELS.indexOf(this.level) >= node.level;
  }

  add(nodes, parent) {
    for (const node of RowLayout.sorted(nodes)) {
      const row = Object.assign(node, { parent, indent: parent ? parent.indent + 1 : 0 });
      const depth = node.location?.depth ?? 0;
      row.canOpen = Boolean(node.children) || depth > 0;
      row.isOpen = row.canOpen && this.opensAtLevel(node) !== this.flipped.has(node.key);
      row.lines = !row.isOpen
        ? 0
        : this.flipped.has(`${node.key}-all`)
          ? depth
          : Math.min(depth, RowLayout.FIRST_LINES);
      row.index = this.rows.push(row) - 1;
      for (const location of node.members) this.byLocation.set(location.id, row);
      if (row.isOpen && node.children) this.add(node.children(), row);
    }
  }

  // The view's `flipped` after those rows have been folded or unfolded.
  flip(...keys) {
    const flipped = new Set(this.flipped);
    for (const key of keys) if (!flipped.delete(key)) flipped.add(key);
    return [...flipped].join(",");
  }

  rowAt(y) {
    return itemAt(this.rows, y);
  }

  // The place of a height among the rows, with a fraction; and the reverse.
  placeAt(y) {
    const row = this.rowAt(y);
    return row ? row.index + (y - row.from) / (row.to - row.from) : 0;
  }

  heightAt(place) {
    const row = this.rows[clamp(Math.floor(place), 0, this.rows.length - 1)];
    return row ? row.from + (place % 1) * (row.to - row.from) : 0;
  }

  // The top of a line of the row's stack. Line -1 is its strip.
  topOf(row, line) {
    return row.from + (line < 0 ? 0 : row.strip + line * this.lineHeight);
  }
}
