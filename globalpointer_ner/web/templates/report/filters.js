// The controls that choose examples.
import {VIEW_KINDS, readAddress} from "report/address.js";
import {labels, languages} from "report/corpus.js";
import {byId, element, isolated} from "shared/dom.js";

const FIELDS = ["label", "language", "search"];
// What a link may ask for that would leave nothing of another kind or label.
const UNPINNED = Object.fromEntries(["side", "gold", "predicted", "mention", "score", "span", "document"].map(name => [name]));

export function setUpFilters(go) {
  const change = (changes, options) => {
    const state = readAddress();
    const afresh = "kind" in changes || "label" in changes;
    go({...state, view: {...state.view, ...(afresh && UNPINNED), ...changes}}, options);
  };
  for (const kind of VIEW_KINDS) {
    byId("kinds").append(element("button", {value: kind, onclick: () => change({kind})}, kind));
  }
  byId("label").append(...labels.map(label => new Option(label, label)));
  byId("language").append(...languages.map(language => new Option(language, language)));
  byId("language").hidden = languages.length < 2;
  for (const name of FIELDS) {
    byId(name).oninput = ({target: {value}}) => {
      // A word is one step back, however many keys it took.
      const amend = name === "search" && value !== "" && "search" in readAddress().view;
      change({[name]: value || undefined}, {amend});
    };
  }
  byId("chips").onclick = ({target}) => {
    const chip = target.closest("button");
    if (chip) change({[chip.value]: undefined}, {toExamples: true});
  };
}

export function showFilters(view) {
  for (const button of byId("kinds").children) button.ariaPressed = button.value === view.kind;
  for (const name of FIELDS) {
    if (byId(name).value !== (view[name] ?? "")) byId(name).value = view[name] ?? "";
  }
  // What a link asked for and no control shows is a chip, which removes it.
  const others = Object.entries(view).filter(([name]) => name !== "kind" && !FIELDS.includes(name));
  byId("chips").replaceChildren(...others.map(([name, value]) =>
    element("button", {value: name, title: "Remove this filter"}, `${name}: `, isolated(value || "none"))));
}
