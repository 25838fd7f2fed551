// Examples as JSON lines: what a layer is saved as, and what `edge-cll learn --from` reads.

import { checkCount, checkText, intentNames, makeExample, MAX_CHARACTERS } from "./examples.js";
import { markedUp, readEntity } from "./markup.js";
import { countCharacters, isLongerThan, readJson } from "./strings.js";
import { located, quoted } from "./wording.js";

const ADVICE = 'write each example on a line, as {"text": "...", "intent": "..."}';
// Most lines are the same in each save, so each is written only once.
const written = new WeakMap();

export function writeLines(examples) {
  return examples.map((example) => `${lineOf(example)}\n`).join("");
}

/**
 * Returns each `example` with the `number` of its line, or throws an error that names a line.
 * A line that stands for one of the `known` examples is not parsed again.
 */
export function readLines(text, known = []) {
  const byLine = new Map(known.map((example) => [lineOf(example), example]));
  const lines = [];
  for (const [at, untrimmed] of text.split(/\r\n?|\n/).entries()) {
    const line = untrimmed.trim(); // This takes off a byte-order mark too.
    if (line) checkCount(lines.push({ line, number: at + 1 }));
  }
  return lines.map(({ line, number }) => {
    try {
      return { example: byLine.get(line) ?? readLine(line), number };
    } catch (error) {
      throw located(`line ${number}`, error);
    }
  });
}

/** Returns the text of UTF-8 bytes, or throws an error that names the first line that is not. */
export function decodeLines(bytes) {
  try {
    return new TextDecoder("utf-8", { fatal: true }).decode(bytes);
  } catch (cause) {
    const [before] = new TextDecoder().decode(bytes).split("\ufffd", 1);
    const number = before.split(/\r\n?|\n/).length;
    throw new Error(`line ${number}: not UTF-8; save the file in that encoding`, { cause });
  }
}

function lineOf(example) {
  if (!written.has(example)) written.set(example, writeLine(example));
  return written.get(example);
}

function writeLine(example) {
  const { text, intents, correction, shipped, slots } = example;
  const row = { text: markedUp(example), intents };
  if (isLongerThan(row.text, MAX_CHARACTERS)) {
    // It would not read back. Of the two ways to list slots, only Rasa's holds values.
    const place = (at) => countCharacters(text.slice(0, at));
    row.text = text;
    row.entities = slots.map(({ name, start, end, value }) => {
      return { entity: name, start: place(start), end: place(end), value };
    });
  }
  if (correction) row.correction = true;
  if (shipped.length) row.shipped = shipped;
  return JSON.stringify(row);
}

function readLine(line) {
  const row = readObject(line);
  if (!("text" in row)) throw new Error(`"text" is missing; ${ADVICE}`);
  const correction = row.correction ?? false;
  if (typeof correction !== "boolean") {
    throw new Error('"correction" must be true or false, without quotes');
  }
  const slots = readSlots(row);
  return makeExample(row.text, readIntents(row), { correction, shipped: row.shipped, slots });
}

function readObject(line) {
  if (!line.startsWith("{")) throw new Error(`not a JSON object; ${ADVICE}`);
  let json;
  try {
    json = readJson(line);
  } catch (cause) {
    throw new Error(`not valid JSON; ${ADVICE}`, { cause });
  }
  if (json.end < line.length) throw new Error(`more follows the JSON object; ${ADVICE}`);
  const fields = Object.entries(json.value).map(([key, value]) => [
    key.trim().toLowerCase(),
    value,
  ]);
  const row = Object.fromEntries(fields);
  if (Object.keys(row).length < json.keys) {
    throw new Error('a key is given twice; list several intents as "intents": ["a", "b"]');
  }
  return row;
}

function readIntents(row) {
  const given = ["intents", "intent"].filter((key) => key in row).map((key) => readNames(row[key]));
  if (!given.length) {
    throw new Error(`"intent" is missing; ${ADVICE}, with "intents": [] for no intent`);
  }
  // An answer has both keys, and its `intent` is the first of its `intents`.
  const [most, fewer = []] = given.sort((a, b) => b.length - a.length);
  if (!fewer.every((name) => most.includes(name))) {
    throw new Error('"intent" and "intents" disagree; keep one of them');
  }
  return most;
}

/** A whole number is a name too. */
function readNames(value) {
  const names = [value ?? []].flat();
  return intentNames(names.map((name) => (Number.isInteger(name) ? String(name) : name)));
}

/** Returns the slots that a row lists beside its text, or undefined if its markup has to tell. */
function readSlots({ text, slots, entities }) {
  if (entities && !slots?.length) return readSpans(text, "entities", entities, readEntity);
  if (slots) return readSpans(text, "slots", slots, ({ name }) => ({ name, value: null }));
  return undefined;
}

/** A line counts code points, and an example counts UTF-16 units. */
function readSpans(text, key, spans, readLabel) {
  const isSpan = (span) => Number.isInteger(span?.start) && Number.isInteger(span.end);
  if (!Array.isArray(spans) || !spans.every(isSpan)) {
    throw new Error(`"${key}" must be a list of objects, with whole numbers as "start" and "end"`);
  }
  const places = [0];
  for (const character of checkText(text)) places.push(places.at(-1) + character.length);
  return spans.map((span) => {
    const [start, end] = [places[span.start], places[span.end]];
    if (start === undefined || end === undefined) {
      throw new Error(
        `${quoted(text)} has a slot outside the text; count characters from 0, not bytes`,
      );
    }
    return { ...readLabel(span), start, end };
  });
}
