// gpner's offsets count code points. A JavaScript string counts UTF-16 units, of which an emoji has two.

// A function from the first kind of offset in this text to the second.
export function unitOffsets(text) {
  if (!/[\ud800-\udbff]/.test(text)) return offset => offset;
  const units = [0];
  for (const character of text) units.push(units.at(-1) + character.length);
  return offset => units[offset];
}
