// A button that copies an element's text.

const NOTICE_MILLISECONDS = 1500;

// `prepare` may first bring the text up to date, and says whether there is one to copy.
export function copyOnClick(button, source, prepare = () => true) {
  const name = button.textContent;
  button.onclick = async () => {
    if (await prepare()) button.textContent = await copy(source) ? "Copied" : "Selected: now copy it";
    else button.textContent = "Nothing to copy";
    setTimeout(() => { button.textContent = name; }, NOTICE_MILLISECONDS);
  };
}

async function copy(source) {
  try {
    await navigator.clipboard.writeText(source.textContent);
    return true;
  } catch {
    // A page served by plain HTTP from another machine has no clipboard, but may still copy a selection.
    source.closest("details")?.toggleAttribute("open", true);
    getSelection().selectAllChildren(source);
    return document.execCommand("copy");
  }
}
