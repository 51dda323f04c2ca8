// The browser of documents. It draws a page at a time, so it stays quick however many there are.
const PAGE = 40;
const COLOURS = {correct: "#1a7f45", gold: "#1f5fbf", predicted: "#c4321f"};
const byId = id => document.getElementById(id);
const documents = JSON.parse(byId("data").textContent).map(([text, location, language, outcomes]) =>
  ({text, location, language, outcomes, searched: `${text}\n${location}`.toLowerCase()}));
const labels = JSON.parse(byId("label-names").textContent), languages = JSON.parse(byId("language-names").textContent);
let kind = "mistakes", matches = [];

function marks([kind, gold, predicted]) {
  const mark = ([start, end, label, score], side) => ({
    start, end, label, colour: COLOURS[side], dashed: side === "gold",
    title: `${side === kind ? kind : `${side}, ${kind}`}: ${label}${score === null ? "" : `, score ${score}`}`,
  });
  if (kind === "correct") return [mark(predicted, "correct")];
  return [gold && mark(gold, "gold"), predicted && mark(predicted, "predicted")].filter(Boolean);
}

function showMore() {
  const list = byId("documents"), shown = list.children.length;
  for (const each of matches.slice(shown, shown + PAGE)) {
    const article = document.createElement("article"), place = document.createElement("p");
    const mistakes = new Set(each.outcomes.map(([kind]) => kind).filter(kind => kind !== "correct"));
    place.className = "note";
    place.textContent = [each.location, ...mistakes].join(" · ");
    article.append(place, drawSpans(each.text, each.outcomes.flatMap(marks)));
    if (each.language) article.lastChild.lang = each.language;
    list.append(article);
  }
  byId("more").hidden = list.children.length >= matches.length;
}

function show(chosen) {
  matches = chosen;
  byId("count").textContent = `${matches.length.toLocaleString("en")} of ${documents.length.toLocaleString("en")} documents`;
  byId("documents").replaceChildren();
  showMore();
}

function filter() {
  const label = labels[byId("label").value], language = languages[byId("language").value];
  const words = byId("search").value.toLowerCase();
  const fits = ([own, ...spans]) => (kind === "all" || (kind === "mistakes" ? own !== "correct" : own === kind))
    && (label === undefined || spans.some(span => span && span[2] === label));
  for (const button of document.querySelectorAll("[data-kind]")) button.ariaPressed = button.dataset.kind === kind;
  show(documents.filter(each => each.searched.includes(words)
    && (language === undefined || (each.language || "und") === language)
    && ((kind === "all" && label === undefined) || each.outcomes.some(fits))));
}

for (const button of document.querySelectorAll("[data-kind]")) {
  button.onclick = () => { kind = button.dataset.kind; filter(); };
}
for (const link of document.querySelectorAll("[data-document]")) {
  link.onclick = () => show([documents[link.dataset.document]]);
}
for (const id of ["label", "language", "search"]) byId(id).oninput = filter;
byId("more").onclick = showMore;
filter();
