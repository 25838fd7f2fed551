// Strings as Python has them, so that a layer means the same in a client and in a store.

/** For a character class. Unlike `\s`, it has U+001C to U+001F and U+0085, and lacks U+FEFF. */
export const SPACES = String.raw`\p{White_Space}\x1c-\x1f`;
const SPACE = new RegExp(`[${SPACES}]`, "u");
const JSON_PARTS = /"(?:[^"\\]|\\.)*"|[[\]{}:]/gs;

/** Returns the `start` and `end` of a part of a text, without the spaces around that part. */
export function trimmedRange(text, start = 0, end = text.length) {
  while (start < end && SPACE.test(text[start])) start++;
  while (start < end && SPACE.test(text[end - 1])) end--;
  return { start, end };
}

export function trim(text) {
  const { start, end } = trimmedRange(text);
  return text.slice(start, end);
}

/** Counts code points, where `length` counts UTF-16 units. */
export function countCharacters(text) {
  return Array.from(text).length;
}

export function isLongerThan(text, characters) {
  if (text.length <= characters) return false;
  return text.length > 2 * characters || countCharacters(text) > characters;
}

/**
 * Reads the JSON object or list that a text starts with, or throws a `SyntaxError`.
 * Returns its `value`, its `end` in the text, and how many `keys` it has, with any that repeat.
 */
export function readJson(text) {
  let [depth, keys, end] = [0, 0, text.length];
  for (const { 0: part, index } of text.matchAll(JSON_PARTS)) {
    if (part === "{" || part === "[") depth++;
    if (part === "}" || part === "]") depth--;
    if (part === ":" && depth === 1) keys++;
    if (depth === 0) {
      end = index + 1;
      break;
    }
  }
  return { value: JSON.parse(text.slice(0, end)), end, keys };
}
