// Links that change a part of the state and keep the rest.
import {addressOf, readAddress} from "report/address.js";
import {element} from "shared/dom.js";

const changes = new WeakMap();

// `change` maps the present state to the one that the link leads to.
export function makeLink(link, change, {toExamples = false} = {}) {
  changes.set(link, {change, toExamples});
  link.setAttribute("href", "#");
  return link;
}

export const withView = view => state => ({...state, view: {kind: "mistakes", ...view}});

export function linkToExamples(view, ...children) {
  return makeLink(element("a", {}, ...children), withView(view), {toExamples: true});
}

// There can be thousands of links, so each gets its address only when it is about to be followed or copied.
export function followLinks(go) {
  const updateLink = event => {
    const link = event.target.closest?.("a");
    if (!changes.has(link)) return;
    const {change, toExamples} = changes.get(link);
    const state = change(readAddress());
    link.setAttribute("href", addressOf(state));
    if (event.type === "click" && !(event.ctrlKey || event.metaKey || event.shiftKey)) {
      event.preventDefault();
      go(state, {toExamples});
    }
  };
  for (const type of ["pointerover", "pointerdown", "focusin", "click"]) document.addEventListener(type, updateLink);
}
