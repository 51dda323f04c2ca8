// The report: show whatever the address says, redrawing only the parts that a change touches.
import {addressOf, readAddress} from "report/address.js";
import {compareWithBaseline} from "report/baseline.js";
import {calibrationChart, curveChart} from "report/charts.js";
import {chooserTable} from "report/chooser.js";
import {documents, has} from "report/corpus.js";
import {decode} from "report/decoding.js";
import {showExamples} from "report/examples.js";
import {setUpFilters, showFilters} from "report/filters.js";
import {focusedPlace, restoreFocus} from "report/focus.js";
import {labelIssueTable} from "report/label-issues.js";
import {followLinks, makeLink} from "report/links.js";
import {markNesting, outcomesOf} from "report/outcomes.js";
import {changeTable, confusionTable, headline, mentionTable, sliceTable} from "report/scores.js";
import {tally} from "report/tally.js";
import {setUpThresholdBar, showThresholdBar} from "report/threshold-bar.js";
import {EVERY_LABEL, thresholdsFor} from "report/thresholds.js";
import {byId} from "shared/dom.js";

// The state on the page, with each part as a value that can be compared.
let shown = {};
let figures = null;

// Draw a panel, unless it does not apply and so is not in the page.
function fill(id, draw) {
  const panel = byId(id);
  if (!panel) return;
  const place = panel.contains(document.activeElement) ? focusedPlace() : null;
  panel.replaceChildren(...[draw()].flat());
  restoreFocus(place);
}

// Set each span's `kept` and `nesting`, and each document's `outcomes`.
function applyThresholds(moved) {
  const predictions = moved.size ? new Set(decode(thresholdsFor(moved))) : null;
  for (const doc of documents) {
    for (const span of doc.spans) span.kept = predictions?.has(span) ?? span.keptAsEvaluated;
    // A correct prediction falls where its gold span does, so gold goes last.
    markNesting(doc.spans.filter(span => span.kept));
    markNesting(doc.spans.filter(span => span.gold));
    const outcomes = outcomesOf(doc.spans, span => span.kept);
    doc.outcomes = has.baseline ? compareWithBaseline(doc.spans, outcomes) : outcomes;
  }
}

function showFigures(moved) {
  applyThresholds(moved);
  figures = tally();
  document.body.classList.toggle("moved", moved.size > 0);
  fill("headline", () => headline(figures));
  for (const name of Object.keys(figures.slices)) fill(`by-${name}`, () => sliceTable(figures, name));
  for (const kind of ["missed", "spurious"]) fill(`often-${kind}`, () => mentionTable(figures, kind));
  fill("confusion", () => confusionTable(figures));
  fill("changes", () => changeTable(figures));
  fill("calibration", () => calibrationChart(figures));
}

function show(state) {
  const before = shown;
  shown = {...state, moved: JSON.stringify([...state.moved].sort()), view: JSON.stringify(state.view)};
  const changed = (...names) => names.some(name => shown[name] !== before[name]);
  if (changed("moved")) showFigures(state.moved);
  if (changed("moved", "scope")) fill("curve", () => curveChart(figures, state));
  if (changed("measure", "target", "scope") || (changed("moved") && state.scope !== EVERY_LABEL)) {
    fill("offers", () => chooserTable(state));
  }
  if (changed("moved", "view")) showExamples(state.view);
  if (has.scores) showThresholdBar(state);
  showFilters(state.view);
}

function goToExamples() {
  byId("examples").focus({preventScroll: true});
  byId("examples").scrollIntoView();
}

// Go to a state. With `amend`, it replaces the last one in the history. Each entry there holds the keyboard's place.
function go(state, {toExamples = false, amend = false} = {}) {
  const address = addressOf(state);
  const viewBefore = shown.view;
  const place = focusedPlace();
  if (amend || address === (location.hash || "#")) {
    history.replaceState(place, "", address);
  } else {
    history.replaceState(place, "");
    history.pushState(toExamples ? {id: "examples", index: -1} : place, "", address);
  }
  show(readAddress());
  if (toExamples) goToExamples();
  // A new list is read from its top.
  else if (shown.view !== viewBefore && byId("examples").getBoundingClientRect().top < 0) byId("examples").scrollIntoView();
}

setUpFilters(go);
if (has.scores) setUpThresholdBar(go, show);
followLinks(go);
makeLink(byId("skip"), state => state, {toExamples: true});
addEventListener("popstate", event => {
  show(readAddress());
  restoreFocus(event.state);
});
fill("label-issues", labelIssueTable);
show(readAddress());
// Someone who is sent a view should see it. After a reload, the browser knows better where they were.
const sentHere = performance.getEntriesByType("navigation")[0]?.type === "navigate";
if (sentHere && shown.view !== JSON.stringify({kind: "mistakes"})) goToExamples();
