"use strict";
// The call paths that the search and the chosen finding mark in every view.

const marks = {
  query: "",
  matches: new Set(), // rows whose own name or place matches
  found: new Set(), // those and their callees
  cause: new Set(), // the finding's cause, wherever it is called from
  withinCause: new Set(),
};

function withCallees(set) {
  const all = new Set();
  for (const row of set.size > 0 ? rows : []) if (set.has(row) || all.has(row.parent)) all.add(row);
  return all;
}

const matchesSearch = (path) =>
  `${path.name} ${path.where ?? ""}`.toLowerCase().includes(marks.query);

// While nothing is searched for, everything is found.
const isFound = (path) =>
  !marks.query || marks.found.has(rowOf(path)) || (!path.children && matchesSearch(path));

function findMarks() {
  const cause = rows[report.findings[view.finding]?.cause];
  marks.query = view.search.trim().toLowerCase();
  marks.matches = new Set(marks.query ? rows.filter(matchesSearch) : []);
  marks.found = withCallees(marks.matches);
  marks.cause = new Set(cause?.parent ? rows.filter((row) => row.name === cause.name) : []);
  marks.withinCause = withCallees(marks.cause);
}

onView("search finding", findMarks);
findMarks();
