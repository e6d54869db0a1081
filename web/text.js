// Comparing and searching text in any script.

/** @typedef {{text: string, isMarked: boolean}} Piece */

/** Letters that have no accent to drop. @type {Record<string, string>} */
const PLAIN_LETTERS = { ł: "l", ø: "o", đ: "d", ð: "d", ħ: "h", ı: "i", ß: "ss", æ: "ae", œ: "oe", þ: "th", "’": "'" };
const UNSPACED =
  /[\p{sc=Han}\p{sc=Hiragana}\p{sc=Katakana}\p{sc=Thai}\p{sc=Lao}\p{sc=Khmer}\p{sc=Myanmar}\p{sc=Tibetan}]/u;
const GAPS = /[\s\p{P}]+/u;
const segmenter = new Intl.Segmenter(undefined, { granularity: "word" });

/**
 * Without case and accents. The vowel signs of other scripts are letters, and stay.
 * @type {(text: string) => string}
 */
export const folded = (text) =>
  text
    .toLowerCase()
    .normalize("NFKD")
    .replace(/[\u0300-\u036f]/g, "")
    .replace(/[łøđðħıßæœþ’]/g, (letter) => PLAIN_LETTERS[letter] ?? letter);

/**
 * The signs of "C++", "C#" and "CD4-" stay with their word.
 * @type {(text: string) => {text: string, isWord: boolean}[]}
 */
function tokens(text) {
  /** @type {{text: string, isWord: boolean}[]} */
  const all = [];
  for (const { segment, index, isWordLike } of segmenter.segment(text)) {
    const last = all.at(-1);
    const isSign = /^[+#]/.test(segment) || (segment === "-" && !text[index + 1]?.trim());
    if (last?.isWord && isSign) last.text += segment;
    else all.push({ text: segment, isWord: Boolean(isWordLike) || /\p{S}/u.test(segment) });
  }
  return all;
}

/**
 * Splits a text into runs, and marks the words that none of the other texts has.
 * @type {(text: string, others: string[]) => Piece[]}
 */
export function markedPieces(text, others) {
  const known = new Set(others.flatMap((other) => tokens(other).map((token) => folded(token.text))));
  // Without spaces, the same characters may be split in two ways.
  /** @type {(word: string) => boolean} */
  const isKnown = (word) =>
    known.has(folded(word)) || (UNSPACED.test(word) && others.some((other) => other.includes(word)));
  /** @type {Piece[]} */
  const pieces = [];
  for (const token of tokens(text)) {
    const isMarked = token.isWord && others.length > 0 && !isKnown(token.text);
    const [beforeLast, last] = [pieces.at(-2), pieces.at(-1)];
    if (last?.isMarked === isMarked) last.text += token.text;
    else if (isMarked && beforeLast && last?.text === " ") beforeLast.text += pieces.pop()?.text + token.text;
    else pieces.push({ text: token.text, isMarked });
  }
  return pieces;
}

/**
 * How well some names fit a search: 0 for an exact hit, and more for worse ones. Both are folded.
 * @type {(names: string[], sought: string) => number | null}
 */
export function searchRank(names, sought) {
  const words = sought.split(GAPS).filter(Boolean);
  if (names.includes(sought)) return 0;
  const all = names.join(" ");
  if (words.length === 0 || !words.every((word) => all.includes(word))) return null;
  /** @type {(name: string) => boolean} */
  const isReordered = (name) => name.split(GAPS).filter(Boolean).sort().join() === words.toSorted().join();
  if (names.some(isReordered)) return 1;
  return names.some((name) => name.startsWith(sought)) ? 2 : 3;
}
