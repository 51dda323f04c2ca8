// The try-it page: send the text to the server, and show its entities.
import {copyOnClick} from "shared/copying.js";
import {byId, readData} from "shared/dom.js";
import {counted} from "shared/format.js";
import {stepWithSlider} from "shared/threshold-field.js";
import {loadDraft, saveDraft} from "try/draft.js";
import {drawResult} from "try/result.js";

const model = readData();
// Null leaves it to the model, which may have one for each label.
let threshold = null;
// The latest request, as {text, controller, finished}.
let request = null;
// What is known of that request.
let status = "";

async function predict(text, signal) {
  const body = JSON.stringify({texts: [text], threshold: threshold ?? undefined});
  const reply = await fetch("predict", {method: "POST", headers: {"Content-Type": "application/json"}, body, signal})
    .catch(() => { throw new Error("The server did not answer. Is it still running?"); });
  // What a proxy says of an error is seldom JSON.
  const answer = await reply.json().catch(() => null);
  if (!reply.ok || !answer) throw new Error(answer?.detail ?? `The server answered ${reply.status} ${reply.statusText}.`);
  return answer;
}

const isStale = () => request !== null && request.text !== byId("text").value;

function showStatus() {
  byId("output").classList.toggle("stale", isStale());
  byId("status").textContent = isStale() ? "The text has changed. Press “Find entities” to tag it." : status;
}

function show(message, {working = false, error = false, blocks = [], answer = null} = {}) {
  status = message;
  showStatus();
  byId("status").classList.toggle("error", error);
  byId("working").hidden = !working;
  byId("result").ariaBusy = working;
  byId("result").replaceChildren(...blocks);
  byId("json").textContent = answer ? JSON.stringify(answer, null, 2) : "";
  byId("reply").hidden = !answer;
}

async function showEntities(text, signal) {
  if (!text.trim()) return show("Type or paste some text first.");
  show(`Working on ${counted([...text].length, "character")}…`, {working: true});
  try {
    const answer = await predict(text, signal);
    if (signal.aborted) return;
    const {entities} = answer.predictions[0];
    if (!entities) throw new Error("The tagger failed on this text; see the server's log.");
    show(`${counted(entities.length, "entity", "entities")} found`, {blocks: drawResult(text, entities, model.labels), answer});
  } catch (error) {
    if (!signal.aborted) show(error.message, {error: true});
  }
}

function send() {
  request?.controller.abort();
  request = {text: byId("text").value, controller: new AbortController()};
  request.finished = showEntities(request.text, request.controller.signal);
}

function showThreshold() {
  const defaults = [...new Set(model.thresholds.map(value => value.toFixed(2)))];
  byId("threshold").value = threshold ?? "";
  byId("threshold").placeholder = defaults.length === 1 ? defaults[0] : "by label";
  byId("slider").value = threshold ?? (defaults.length === 1 ? defaults[0] : 0.5);
}

function setThreshold(value) {
  const changed = value !== threshold;
  threshold = value;
  showThreshold();
  saveDraft({text: byId("text").value, threshold});
  if (changed && request) send();
}

// Get the JSON for the text and the threshold that are on the page, and say whether there is any.
async function bringUpToDate() {
  if (!byId("threshold").reportValidity()) return false;
  if (!request || isStale()) send();
  await request.finished;
  return !byId("reply").hidden;
}

byId("form").onsubmit = event => {
  event.preventDefault();
  send();
};
byId("text").oninput = () => {
  showStatus();
  saveDraft({text: byId("text").value, threshold});
};
byId("text").onkeydown = event => {
  if (event.key === "Enter" && (event.ctrlKey || event.metaKey)) byId("form").requestSubmit();
};
byId("slider").oninput = ({target}) => { byId("threshold").value = target.value; };
byId("slider").onchange = ({target}) => setThreshold(target.valueAsNumber);
byId("threshold").onchange = ({target}) => {
  if (target.reportValidity()) setThreshold(target.value ? target.valueAsNumber : null);
};
byId("reset-threshold").onclick = () => setThreshold(null);
stepWithSlider(byId("threshold"), byId("slider"));
copyOnClick(byId("copy"), byId("json"), bringUpToDate);

const draft = loadDraft();
byId("text").value = draft.text;
setThreshold(draft.threshold);
if (draft.text.trim()) send();
