// Fill a list a page at a time, with a button for the next page.

// `items` is an iterator, so that an element is made only when it is about to be shown.
export function showInPages(list, moreButton, items, pageSize) {
  let next = items.next();
  const addPage = () => {
    for (let count = 0; count < pageSize && !next.done; count++) {
      list.append(next.value);
      next = items.next();
    }
    moreButton.hidden = next.done;
  };
  moreButton.onclick = () => {
    const first = next.value;
    addPage();
    first.focus();
  };
  list.replaceChildren();
  addPage();
}
