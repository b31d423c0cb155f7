"use strict";
// Moves the timeline to a call or a message.

async function laneAt(id, time) {
  const lanes = [{ locations: [id], depth: RowLayout.MOST_LINES }];
  return (await source.lanes({ from: time, to: time, cell: 0, lanes }))[0][0];
}

// Changes the zoom only if the call would be a speck, or fill the screen many times.
function rangeForCall({ from, to }, time) {
  const length = view.to - view.from;
  if (to - from < length / 200) return rangeAround(from, to, 10);
  if (to - from > 2 * length) return rangeAround(from, to, 0.5);
  return time >= view.from && time <= view.to - length / 20
    ? {}
    : { from: time - length / 3, to: time + (2 * length) / 3 };
}

// Picks a call, and brings it on the screen. `choose` takes one of those that are open then.
async function goToCall(id, time, choose = (open) => open.at(-1)) {
  const lane = await laneAt(id, time);
  const call = choose(lane?.lines.map((line) => itemAt(line, time)).filter(Boolean) ?? []);
  const range = rangeForCall(call ?? { from: time, to: time + view.to - view.from }, time);
  jumpView({ ...range, pick: call ? callKey(id, call.from, call.depth) : callKey(id, time) });
  app.timeline.reveal(id, call?.depth);
}

// The trace has a function that is known from stacks only where a sample has hit it. Elsewhere the
// calls that it makes stand for it.
const withStandIns = (wanted) =>
  new Set([...wanted, ...withCallees(new Set([...wanted].filter((row) => row.isFrame)))]);

// Goes to the next call of one of those rows, and from the last one back to the first.
async function goToNextCall(named) {
  const [wanted, { call, row }] = [withStandIns(named), selection];
  const ids = idsOf(chosenRanks().flatMap((rank) => rank.locations.filter((one) => one.hasCalls)));
  const query = { to: FIRST_VIEW.to + 1, locations: ids, rows: [...wanted].map((one) => one.id) };
  const start = !call || !wanted.has(row) ? view.from : row.isFrame ? call.to : call.from + 1;
  let found = await source.next({ ...query, from: clamp(start, FIRST_VIEW.from, query.to) });
  if (found.location === null) found = await source.next({ ...query, from: FIRST_VIEW.from });
  const begun = (open) =>
    open.find((one) => one.from === found.time && wanted.has(rowOf(one.path)));
  showProblem(found.location === null ? "The timeline has no such call on these ranks." : "");
  if (found.location !== null) await goToCall(found.location, found.time, begun);
}

async function zoomToSelection() {
  await loadSelection.current;
  const { call, message } = selection;
  const times = call ? [call.from, call.to] : message && [message.sent, message.received];
  if (times) jumpView(rangeAround(Math.min(...times), Math.max(...times), 0.15));
}
