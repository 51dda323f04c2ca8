// The report: show whatever the address says, redrawing only the parts that a change touches.
import {addressOf, readAddress} from "report/address.js";
import {calibrationChart, curveChart} from "report/charts.js";
import {documents, has} from "report/corpus.js";
import {showExamples} from "report/examples.js";
import {setUpFilters, showFilters} from "report/filters.js";
import {followLinks, makeLink} from "report/links.js";
import {offerTable} from "report/offers.js";
import {sortOutcomes} from "report/outcomes.js";
import {changeTable, confusionTable, headline, mentionTable, sliceTable} from "report/scores.js";
import {suspectTable} from "report/suspects.js";
import {tally} from "report/tally.js";
import {setUpThresholdBar, showThresholdBar} from "report/threshold-bar.js";
import {keeper} from "report/thresholds.js";
import {byId} from "shared/dom.js";

let shown = {}, figures = null;

// A panel that does not apply is not in the page, and is not drawn. The keyboard keeps its place among the links.
function fill(id, draw) {
  const panel = byId(id);
  if (!panel) return;
  const focused = [...panel.querySelectorAll("a")].indexOf(document.activeElement);
  panel.replaceChildren(...[draw()].flat());
  panel.querySelectorAll("a")[focused]?.focus();
}

function showFigures(moved) {
  sortOutcomes(documents, keeper(moved));
  figures = tally();
  byId("as-evaluated").hidden = moved.size > 0;
  byId("as-moved").hidden = !moved.size;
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
  if (changed("moved", "scope")) fill("curve", () => curveChart(figures, state.scope));
  if (changed("target")) fill("offers", () => offerTable(state.target));
  if (changed("moved", "view")) showExamples(state.view);
  if (has.scores) showThresholdBar(state);
  showFilters(state.view);
}

function goToExamples() {
  byId("examples").focus({preventScroll: true});
  byId("examples").scrollIntoView();
}

// With `amend`, the state replaces the last one in the history.
function go(state, {toExamples = false, amend = false} = {}) {
  const address = addressOf(state), {view} = shown;
  if (amend || address === (location.hash || "#")) history.replaceState(null, "", address);
  else history.pushState(null, "", address);
  show(readAddress());
  if (toExamples) goToExamples();
  // A new list is read from its top.
  else if (shown.view !== view && byId("examples").getBoundingClientRect().top < 0) byId("examples").scrollIntoView();
}

setUpFilters(go);
if (has.scores) setUpThresholdBar(go, show);
followLinks(go);
makeLink(byId("skip"), state => state, {toExamples: true});
addEventListener("popstate", () => show(readAddress()));
fill("suspects", suspectTable);
show(readAddress());
// Someone who is sent a view should see it. After a reload, the browser knows better where they were.
const sentHere = performance.getEntriesByType("navigation")[0]?.type === "navigate";
if (sentHere && shown.view !== JSON.stringify({kind: "mistakes"})) goToExamples();
