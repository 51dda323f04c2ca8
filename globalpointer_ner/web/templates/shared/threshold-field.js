// Let the arrow keys in a threshold's number field move its slider by one step.
//
// The field takes any number of digits, so the browser's own step would be 1, from one end of the range to the other.

const STEPS = {ArrowUp: 1, ArrowDown: -1};

export function stepWithSlider(field, slider) {
  field.onkeydown = event => {
    if (!(event.key in STEPS)) return;
    event.preventDefault();
    if (field.value) slider.value = field.value;
    slider.stepUp(STEPS[event.key]);
    // The field may hold a number beyond the slider's end, from which the slider can only go back.
    if (STEPS[event.key] * (slider.valueAsNumber - field.valueAsNumber) < 0) return;
    slider.dispatchEvent(new Event("change"));
  };
}
