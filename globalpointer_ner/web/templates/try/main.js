// The try-it page: send the text to the server, and show what becomes of it.
import {copyOnClick} from "shared/copying.js";
import {byId, readData} from "shared/dom.js";
import {counted} from "shared/format.js";
import {drawResult} from "try/result.js";

const model = readData();
// Null leaves it to the model, which may have one for each label.
let threshold = null;
let request = null;

async function predict(text, signal) {
  const body = JSON.stringify({texts: [text], threshold: threshold ?? undefined});
  const reply = await fetch("predict", {method: "POST", headers: {"Content-Type": "application/json"}, body, signal})
    .catch(() => { throw new Error("The server did not answer. Is it still running?"); });
  // What a proxy says of an error is seldom JSON.
  const answer = await reply.json().catch(() => null);
  if (!reply.ok || !answer) throw new Error(answer?.detail ?? `The server answered ${reply.status} ${reply.statusText}.`);
  return answer;
}

function show({status, working = false, error = false, blocks = [], answer = null}) {
  byId("status").textContent = status;
  byId("status").classList.toggle("error", error);
  byId("working").hidden = !working;
  byId("result").ariaBusy = working;
  byId("result").replaceChildren(...blocks);
  byId("json").textContent = answer ? JSON.stringify(answer, null, 2) : "";
  byId("reply").hidden = byId("copy").disabled = !answer;
}

async function find() {
  request?.abort();
  const {signal} = request = new AbortController();
  const text = byId("text").value;
  if (!text.trim()) return show({status: "Type or paste some text first."});
  show({status: `Working on ${counted([...text].length, "character")}…`, working: true});
  try {
    const answer = await predict(text, signal);
    if (signal.aborted) return;
    const {entities} = answer.predictions[0];
    const status = `${counted(entities.length, "entity", "entities")} found`;
    show({status, blocks: drawResult(text, entities, model.labels), answer});
  } catch (error) {
    if (!signal.aborted) show({status: error.message, error: true});
  }
}

function setThreshold(value) {
  threshold = value;
  const own = typeof model.threshold === "number" ? model.threshold : null;
  byId("threshold").value = threshold ?? "";
  byId("threshold").placeholder = own?.toFixed(2) ?? "default";
  byId("slider").value = threshold ?? own ?? 0.5;
}

function moveThreshold(value) {
  if (value === threshold) return;
  setThreshold(value);
  if (request) find();
}

byId("form").onsubmit = event => {
  event.preventDefault();
  find();
};
byId("text").onkeydown = event => {
  if (event.key === "Enter" && (event.ctrlKey || event.metaKey)) byId("form").requestSubmit();
};
byId("slider").oninput = ({target}) => { byId("threshold").value = target.value; };
byId("slider").onchange = ({target}) => moveThreshold(target.valueAsNumber);
byId("threshold").onchange = ({target}) => {
  if (target.reportValidity()) moveThreshold(target.value ? target.valueAsNumber : null);
};
byId("reset-threshold").onclick = () => moveThreshold(null);
copyOnClick(byId("copy"), byId("json"));
setThreshold(null);
