// Tables of cells that are text or elements.
import {element, isolated} from "shared/dom.js";
import {number} from "shared/format.js";

export function table(headings, rows) {
  const row = (tag, cells) => element("tr", {}, ...cells.map(cell => element(tag, {}, cell)));
  const made = element("table", {}, row("th", headings));
  for (const cells of rows) made.append(row("td", cells));
  return made;
}

// A table of the first items, with how many there are and a button that shows them all.
export function longTable(headings, items, cellsOf, first) {
  if (!items.length) return element("p", {className: "note"}, "None.");
  const box = element("div", {className: "scroll"});
  const note = element("p", {className: "note"});
  const show = count => {
    box.replaceChildren(table(headings, items.slice(0, count).map(cellsOf)));
    note.replaceChildren(count < items.length ? `${number(count)} of ${number(items.length)} ` : `${number(items.length)} in all`);
  };
  const showAll = () => {
    show(items.length);
    box.querySelectorAll("tr")[first + 1].querySelector("a").focus();
  };
  show(first);
  if (first < items.length) note.append(element("button", {onclick: showAll}, "Show all"));
  return element("div", {}, box, note);
}

export function labelledMention(text, label) {
  return element("span", {title: text}, isolated(text, "mention"), " ", isolated(label, "note"));
}
