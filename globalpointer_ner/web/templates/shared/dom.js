// Make and find elements. Text is only ever added as text, never as markup.

export const byId = id => document.getElementById(id);

export function element(tag, properties = {}, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

// An element for users' text amid ours, whose direction then cannot reorder its neighbours.
export const isolated = (text, className = "") => element("bdi", {className}, text);

export const readData = () => JSON.parse(byId("data").textContent);
