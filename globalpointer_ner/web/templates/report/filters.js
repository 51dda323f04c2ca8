// The controls that choose examples.
import {VIEW_KINDS, readAddress} from "report/address.js";
import {labels, languages} from "report/corpus.js";
import {byId, element, isolated} from "shared/dom.js";

const FIELDS = ["label", "language", "search"];
// Filters that only links set, and that would leave nothing of another kind or label.
const NARROW_FILTERS = ["side", "gold", "predicted", "mention", "score", "span", "document"];

export function setUpFilters(go) {
  const changeView = (change, options) => {
    const state = readAddress();
    go({...state, view: change(state.view)}, options);
  };
  const widened = view => Object.fromEntries(Object.entries(view).filter(([name]) => !NARROW_FILTERS.includes(name)));

  for (const kind of VIEW_KINDS) {
    const onclick = () => changeView(view => ({...widened(view), kind}));
    byId("kinds").append(element("button", {value: kind, onclick}, kind));
  }
  byId("label").append(...labels.map(label => new Option(label, label)));
  byId("label").oninput = ({target}) => changeView(view => ({...widened(view), label: target.value || undefined}));
  byId("language").append(...languages.map(language => new Option(language, language)));
  byId("language").hidden = languages.length < 2;
  byId("language").oninput = ({target}) => changeView(view => ({...view, language: target.value || undefined}));
  byId("search").oninput = ({target}) => {
    // A word is one step back, however many keys it took.
    const amend = target.value !== "" && "search" in readAddress().view;
    changeView(view => withSearch(view, target.value), {amend});
  };
  byId("chips").onclick = ({target}) => {
    const chip = target.closest("button");
    if (chip) changeView(view => ({...view, [chip.value]: undefined}), {toExamples: true});
  };
}

// A new search looks everywhere. Filters that are set after it narrow it.
function withSearch(view, search) {
  if (!search) return {...view, search: undefined, kind: view.kind === "all" ? "mistakes" : view.kind};
  return "search" in view ? {...view, search} : {kind: "all", search};
}

export function showFilters(view) {
  for (const button of byId("kinds").children) button.ariaPressed = button.value === view.kind;
  for (const name of FIELDS) {
    if (byId(name).value !== (view[name] ?? "")) byId(name).value = view[name] ?? "";
  }
  // A filter that no control shows is a chip, which removes it.
  const others = Object.entries(view).filter(([name]) => name !== "kind" && !FIELDS.includes(name));
  byId("chips").replaceChildren(...others.map(([name, value]) =>
    element("button", {value: name, title: "Remove this filter"}, `${name}: `, isolated(value || "none"))));
}
