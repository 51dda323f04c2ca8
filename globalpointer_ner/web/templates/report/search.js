// Find words in a text, whatever their letter case, accents or line breaks.

// Accents and the optional vowel signs of Arabic and Hebrew, invisible characters, and Arabic's stretching stroke.
const IGNORED = /[[\p{M}&&[\p{Diacritic}\p{Script=Inherited}]]\p{Cf}\u0640]/gv;
// What people type for the characters that Unicode does not take apart.
const PLAIN = {"ø": "o", "ł": "l", "đ": "d", "æ": "ae", "œ": "oe", "’": "'"};
// In these scripts a line may end anywhere. In others, a word is broken with a hyphen.
const UNSPACED = /[\p{Script=Han}\p{Script=Hiragana}\p{Script=Katakana}\p{Script=Thai}\p{Script=Lao}\p{Script=Khmer}]/u;
const LINE_BREAK = "[ \\t]*[\\r\\n]\\s*";

export class Search {
  constructor(words) {
    this.pattern = new RegExp(fold(words).trim().split(/\s+/).map(patternOf).join("\\s+"), "gu");
  }

  isIn(doc) {
    return foldedText(doc).search(this.pattern) >= 0;
  }

  // The matches, as {start, end} in the document's own text.
  rangesIn(doc) {
    // For each unit of the folded text, the range of the character that it came from, with its accents.
    const origins = [];
    let start = 0;
    for (const character of doc.text) {
      const range = {start, end: start + character.length};
      const {length} = fold(character);
      if (!length && origins.length) origins.at(-1).end = range.end;
      origins.push(...Array(length).fill(range));
      start = range.end;
    }
    const matches = [...foldedText(doc).matchAll(this.pattern)].filter(match => match[0]);
    return matches.map(match => ({start: origins[match.index].start, end: origins[match.index + match[0].length - 1].end}));
  }
}

const foldedText = doc => doc.folded ??= fold(doc.text);

// Each character is folded by itself, so that offsets can be traced back.
function fold(text) {
  return text.replace(/[^\0-\x7f]/gu, character => {
    const bare = character.normalize("NFKD").replace(IGNORED, "").toUpperCase().toLowerCase();
    return PLAIN[bare] ?? bare;
  }).toLowerCase();
}

function patternOf(word) {
  const characters = [...word];
  return characters.map((character, index) => {
    const escaped = character.replace(/[\\^$.*+?()[\]{}|/]/, "\\$&");
    if (index === characters.length - 1) return escaped;
    return `${escaped}(?:${UNSPACED.test(character) || character === "-" ? "" : "-"}${LINE_BREAK})?`;
  }).join("");
}
