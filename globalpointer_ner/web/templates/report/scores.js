// The headline and the tables of scores. Each figure is a link to what it counts, or to the mistakes that lower it.
import {labels, languages, lengths} from "report/corpus.js";
import {linkToExamples} from "report/links.js";
import {labelledMention, longTable, table} from "report/tables.js";
import {element, isolated} from "shared/dom.js";
import {number, percent} from "shared/format.js";

const FIRST_MENTIONS = 5;
const SLICE_ORDER = {label: labels, language: languages, length: lengths, nesting: ["outer", "inner"], training: ["seen", "unseen"]};
const CHANGES = [
  ["Fixed: now found", "fixed", "gold"],
  ["Fixed: spurious, now gone", "fixed", "predicted"],
  ["Broke: no longer found", "broke", "gold"],
  ["Broke: newly spurious", "broke", "predicted"],
];

const countLink = (count, view) => count ? linkToExamples(view, number(count)) : "·";

export function headline({total, kinds}) {
  const figure = (name, value, view) => {
    const id = name.toLowerCase().replace(" ", "-");
    return linkToExamples(view, element("b", {id}, value), name);
  };
  return [
    figure("F1", percent(total.f1), {}),
    figure("precision", percent(total.precision), {side: "predicted"}),
    figure("recall", percent(total.recall), {side: "gold"}),
    ...[...kinds].map(([kind, count]) => figure(kind, number(count), {kind})),
  ];
}

export function sliceTable({slices}, name) {
  const rows = SLICE_ORDER[name].filter(value => slices[name].has(value)).map(value => {
    const counts = slices[name].get(value);
    const view = {[name]: value};
    return [
      isolated(value),
      linkToExamples({...view, side: "predicted"}, percent(counts.precision)),
      linkToExamples({...view, side: "gold"}, percent(counts.recall)),
      linkToExamples(view, element("b", {}, percent(counts.f1))),
      countLink(counts.gold, {...view, kind: "all", side: "gold"}),
    ];
  });
  return table(["", "Precision", "Recall", "F1", "Gold"], rows);
}

export function confusionTable({confusion, slices}) {
  const names = [...labels.filter(label => slices.label.has(label)), ""];
  const heading = label => label ? isolated(label) : element("i", {}, "none");
  const cell = (gold, predicted) => countLink(confusion.count(gold, predicted), {kind: "all", gold, predicted});
  const rows = names.map(gold => [heading(gold), ...names.map(predicted => cell(gold, predicted))]);
  return table(["Gold ↓ predicted →", ...names.map(heading)], rows);
}

// `kind` is "missed" or "spurious".
export function mentionTable(figures, kind) {
  const cells = ([label, mention, count]) => [labelledMention(mention, label), countLink(count, {kind, label, mention})];
  return longTable(["Mention", "Times"], figures[kind].mostCommon(), cells, FIRST_MENTIONS);
}

export function changeTable({changes}) {
  const names = labels.filter(label => changes.has(label));
  const rows = CHANGES.map(([heading, kind, side]) => {
    const counts = names.map(label => changes.count(label, `${kind} ${side}`));
    const total = counts.reduce((sum, count) => sum + count, 0);
    return [heading, countLink(total, {kind, side}), ...names.map((label, at) => countLink(counts[at], {kind, side, label}))];
  });
  return table(["", "All", ...names.map(label => isolated(label))], rows);
}
