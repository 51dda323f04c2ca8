// Keep the text and the threshold through a reload. They are gone once the tab is closed.
//
// Storage may be full or switched off, and the page then works without it.

const KEY = `gpner ${location.pathname}`;
const EMPTY = {text: "", threshold: null};

export function loadDraft() {
  try {
    return JSON.parse(sessionStorage.getItem(KEY)) ?? EMPTY;
  } catch {
    return EMPTY;
  }
}

export function saveDraft(draft) {
  try {
    sessionStorage.setItem(KEY, JSON.stringify(draft));
  } catch (error) {
    console.warn("The text will not survive a reload.", error);
  }
}
