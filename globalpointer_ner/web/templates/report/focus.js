// Keep the keyboard's place when the element that has it is drawn again, or the user goes back.

// The place as {id, index}: an element with an id, and which of its links and buttons, or -1 for itself.
export function focusedPlace() {
  const holder = document.activeElement?.closest("[id]");
  return holder ? {id: holder.id, index: controlsIn(holder).indexOf(document.activeElement)} : null;
}

export function restoreFocus(place) {
  const holder = place && document.getElementById(place.id);
  if (holder) (controlsIn(holder)[place.index] ?? holder).focus({preventScroll: true});
}

const controlsIn = holder => [...holder.querySelectorAll("a, button")];
