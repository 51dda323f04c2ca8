// Find the characters that a span's label hangs from.
//
// A point between two characters would not do: where directions mix, it can be drawn far from both. So a label hangs
// from the span's first letter, and runs the way that letter does. Browsers take the label for a neutral character after
// its anchor, which would part joined letters and turn a number round, so there the anchor goes on to the end of either.

export const RIGHT_TO_LEFT = /[\u0590-\u08ff\ufb1d-\ufdff\ufe70-\ufefc\u{10800}-\u{10fff}\u{1e800}-\u{1efff}]/u;
const WORD = /^\p{L}[\p{L}\p{M}\u200c\u200d]*/u;
// What Unicode's bidirectional algorithm holds together. After Arabic letters, a sign or a unit is no part of it.
const NUMBER = /^\p{N}+(?:[-+.,:/\u00a0،٫٬]\p{N}+)*[\p{Sc}%‰°#٪]*/u;
const ARABIC_NUMBER = /^\p{N}+(?:[.,:/\u00a0،٫٬]\p{N}+)*/u;
const graphemes = new Intl.Segmenter();

// A span's anchor, as {start, end, leftward, whole}. One that is `whole` must not be cut by another element.
// `mixed` says whether the text has any that runs from right to left.
export function anchorOf(text, span, mixed) {
  const mention = text.slice(span.start, span.end);
  const skipped = (mixed ? [/\p{L}/u, /\p{N}/u, /\S/] : [/\S/]).map(wanted => mention.search(wanted)).find(at => at >= 0);
  const start = span.start + (skipped ?? 0);
  const rest = text.slice(start);
  const first = graphemes.segment(rest).containing(0)?.segment ?? "";
  const word = RIGHT_TO_LEFT.test(first) ? rest.match(WORD)?.[0] : undefined;
  const number = mixed ? rest.match(isArabic(text, start) ? ARABIC_NUMBER : NUMBER)?.[0] : undefined;
  return {start, end: start + (word ?? number ?? first).length, leftward: Boolean(word), whole: Boolean(word ?? number)};
}

function isArabic(text, start) {
  const lastLetter = text.slice(0, start).match(/\p{L}/gu)?.at(-1) ?? "";
  return /\p{Script=Arabic}/u.test(lastLetter + text[start]);
}
