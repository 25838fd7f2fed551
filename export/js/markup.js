// Slot markup, as in "wake me in [an hour](duration)". It follows edge_cll/markup.py.
//
// Other brackets are plain text. A backslash in front of would-be markup makes it plain text too.
// There, and nowhere else, two backslashes stand for one, so that every text can be written.

import { readJson, SPACES, trim } from "./strings.js";
import { quoted } from "./wording.js";

const WORD = String.raw`\p{L}\p{N}_`;
const NAME = String.raw`(?!\p{Nd})[${WORD}]+(?:-[${WORD}]+)*`;
const LINK = `(?:mailto:|[${WORD}-]+://)`;
// Markup, and what can only be a slip in it. The words may hold brackets, one deep.
const MARKUP = String.raw`
  (?<!\\) (?<backslashes> \\* )
  \[ (?<words> [^\[\]]* (?: \[ [^\[\]]* \] [^\[\]]* )* ) \]
  (?: \( (?!${LINK}) (?<name> ${NAME} )
      (?: (?: : (?<value> [^()]* ) )? (?<closed> \) )
        | (?! [${WORD}-] | [./@][${WORD}] ) (?= [^()]* (?: $ | \]\( ) )
      )
    | (?= (?: \[ [${SPACES}]* )? \{ [^{}]* ["']entity["'] [${SPACES}]* : )
  )`.replace(/\s/g, "");
const NEXT_MARKUP = new RegExp(MARKUP, "gu");
const STARTS_WITH_MARKUP = new RegExp(`^${MARKUP}`, "u");
const UNPRINTABLE = /(?! )[\p{C}\p{Z}]/u;

/**
 * Returns a `text` without its markup, and its `slots`. Throws if the markup is broken.
 * A slot has a `name`, a `start` and an `end` in that text, and a `value`, which may be null.
 */
export function parse(written) {
  const slots = [];
  let [text, position] = ["", 0];
  for (let found; (found = findMarkup(written, position));) {
    const backslashes = found.groups.backslashes.length;
    text += written.slice(position, found.index) + "\\".repeat(Math.floor(backslashes / 2));
    if (backslashes % 2) {
      text += "[";
      position = found.index + backslashes + 1;
    } else {
      const { words, name, value, after } = readMark(found);
      slots.push({ name, start: text.length, end: text.length + words.length, value });
      text += words;
      position = after;
    }
  }
  return { text: text + written.slice(position), slots };
}

/** Returns a text with markup for its slots, so that `parse` gives both back. */
export function markedUp({ text, slots }) {
  // From right to left, since what follows a bracket decides whether it needs a backslash.
  const ends = [0, ...slots.map(({ end }) => end)];
  let written = prepend(text.slice(ends.pop()), "");
  for (const { name, start, end, value } of [...slots].reverse()) {
    const before = text.slice(ends.pop(), start);
    const mark = writeMark(text.slice(start, end), name, value);
    written = prepend(before, "\\".repeat(finalBackslashes(before)) + mark + written);
  }
  return written;
}

/** Returns the slot's `name` and `value` in one of Rasa's entity objects. Either may be null. */
export function readEntity({ entity, value }) {
  return {
    name: typeof entity === "string" || Number.isInteger(entity) ? String(entity) : null,
    value: typeof value === "string" || typeof value === "number" ? String(value) : null,
  };
}

function findMarkup(text, position) {
  NEXT_MARKUP.lastIndex = position;
  return NEXT_MARKUP.exec(text);
}

/** Returns what the markup at a match says, and the place `after` it. */
function readMark(found) {
  const { words, name, value = null, closed } = found.groups;
  if (findMarkup(words, 0)) throw broken(found, "one slot stands inside another");
  if (name && !closed) throw broken(found, "a closing parenthesis is missing");
  const after = found.index + found[0].length;
  const mark = name ? { words, name, value, after } : readJsonMark(found, after);
  if (!trim(mark.words)) throw broken(found, "a slot has no words");
  return mark;
}

function readJsonMark(found, start) {
  let json;
  try {
    json = readJson(found.input.slice(start));
  } catch {
    throw broken(found, "what follows the words is not valid JSON");
  }
  const entity = Array.isArray(json.value) ? json.value[0] : json.value;
  const { name, value } = readEntity(entity);
  if (name === null) throw broken(found, "the entity has no name");
  const words = typeof entity.words === "string" ? entity.words : found.groups.words;
  return { words, name, value, after: start + json.end };
}

function broken(found, cause) {
  return new Error(
    `${quoted(found.input)} has broken slot markup: ${cause}; write [words](name) or ` +
      '[words]{"entity": "name"}, or put a backslash before a bracket that is plain text',
  );
}

/** Returns plain text in front of what is `written`, with its would-be markup escaped. */
function prepend(literal, written) {
  const pieces = literal.split("[");
  written = pieces.pop() + written;
  for (const piece of pieces.reverse()) {
    written = `[${written}`;
    const backslashes = STARTS_WITH_MARKUP.test(written) ? finalBackslashes(piece) + 1 : 0;
    written = piece + "\\".repeat(backslashes) + written;
  }
  return written;
}

function finalBackslashes(text) {
  let count = 0;
  while (text[text.length - 1 - count] === "\\") count++;
  return count;
}

/** Returns the shortest form of markup that reads back as this mark. */
function writeMark(words, name, value) {
  const entity = value === null ? { entity: name } : { entity: name, value };
  const label = Object.values(entity).join(":");
  const [short, full] = [`[${words}](${label})`, `[${words}]${writeJson(entity)}`];
  if (!UNPRINTABLE.test(label) && readsAs(short, words, name, value)) return short;
  if (readsAs(full, words, name, value)) return full;
  // Brackets that do not pair up cannot stand between ours, so the JSON holds the exact words.
  return `[${words.replace(/[[\]]/g, "")}]${writeJson({ ...entity, words })}`;
}

function readsAs(form, words, name, value) {
  const wanted = { text: words, slots: [{ name, start: 0, end: words.length, value }] };
  try {
    return JSON.stringify(parse(form)) === JSON.stringify(wanted);
  } catch {
    return false;
  }
}

function writeJson(entity) {
  const fields = Object.entries(entity).map(([key, value]) => `"${key}": ${JSON.stringify(value)}`);
  return `{${fields.join(", ")}}`;
}
