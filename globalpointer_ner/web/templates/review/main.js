// The review page: the rows that `review.py` wrote into it, and the filters that choose among them.
import {drawRow, readRows} from "review/rows.js";
import {byId, element, readData} from "shared/dom.js";
import {counted, number} from "shared/format.js";
import {showInPages} from "shared/paging.js";

const PAGE_SIZE = 1000;
const ACTIONS = ["all", "add", "remove", "change"];
const rows = readRows(readData());

const labelsOf = row => [row.gold, row.suggested].filter(Boolean).map(span => span.label);

function* articles(chosen) {
  for (const row of chosen) yield drawRow(row);
}

function show(action) {
  const label = byId("label").value;
  const chosen = rows.filter(row => (action === "all" || row.action === action) && (!label || labelsOf(row).includes(label)));
  for (const button of byId("actions").children) button.ariaPressed = button.value === action;
  byId("label").oninput = () => show(action);
  byId("count").textContent = `${number(chosen.length)} of ${counted(rows.length, "row")}`;
  showInPages(byId("rows"), byId("more"), articles(chosen), PAGE_SIZE);
}

byId("actions").append(...ACTIONS.map(action => element("button", {value: action, onclick: () => show(action)}, action)));
byId("label").append(...[...new Set(rows.flatMap(labelsOf))].sort().map(label => new Option(label, label)));
show("all");
