// The controls that move the threshold.
import {readAddress, withThreshold} from "report/address.js";
import {minThreshold} from "report/corpus.js";
import {commandFlags, isUsable, modelLabels, thresholdOf} from "report/thresholds.js";
import {copyOnClick} from "shared/copying.js";
import {byId} from "shared/dom.js";
import {stepWithSlider} from "shared/threshold-field.js";

// `go` changes the address, while `preview` only shows a state.
export function setUpThresholdBar(go, preview) {
  const movedTo = value => {
    const state = readAddress();
    return withThreshold(state, state.scope, value);
  };
  byId("scope").append(...modelLabels.map(label => new Option(label, label)));
  byId("scope").oninput = ({target}) => go({...readAddress(), scope: target.value});

  byId("slider").min = Math.max(1, Math.ceil(100 * minThreshold)) / 100;
  byId("slider").disabled = minThreshold > 0.99;
  byId("slider").oninput = ({target}) => preview(movedTo(target.valueAsNumber));
  byId("slider").onchange = ({target}) => go(movedTo(target.valueAsNumber));

  const lowest = minThreshold ? `at least ${Math.ceil(1000 * minThreshold) / 1000}, as this report holds no lower scores,` : "above 0";
  byId("threshold").onchange = ({target}) => {
    target.setCustomValidity(isUsable(target.valueAsNumber) ? "" : `Give a number ${lowest} and below 1.`);
    if (target.reportValidity()) go(movedTo(target.valueAsNumber));
  };
  stepWithSlider(byId("threshold"), byId("slider"));

  byId("measure").oninput = ({target}) => go({...readAddress(), measure: target.value});
  byId("target").onchange = ({target}) => {
    if (target.reportValidity()) go({...readAddress(), target: target.valueAsNumber});
  };
  byId("reset").onclick = () => go({...readAddress(), moved: new Map()});
  copyOnClick(byId("copy"), byId("flags"));

  const bar = byId("threshold-bar");
  new ResizeObserver(() => document.documentElement.style.setProperty("--bar-height", `${bar.offsetHeight}px`)).observe(bar);
}

export function showThresholdBar({moved, scope, measure, target}) {
  const threshold = thresholdOf(scope, moved);
  byId("scope").value = scope;
  byId("slider").value = threshold ?? 0.5;
  byId("threshold").value = threshold ?? "";
  byId("threshold").placeholder = "by label";
  byId("threshold").setCustomValidity("");
  byId("measure").value = measure;
  byId("target").value = target;
  byId("moved").hidden = !moved.size;
  byId("flags").textContent = moved.size ? commandFlags(moved) : "";
}
