// What users teach, and the checks on their sentences, slots and names.
// It follows edge_cll/examples.py.

import { parse } from "./markup.js";
import { isLongerThan, trim, trimmedRange } from "./strings.js";
import { quoted } from "./wording.js";

export const MAX_CHARACTERS = 10_000;
export const MAX_EXAMPLES_A_CALL = 10_000;
const MAX_NAME_CHARACTERS = 200;
const MAX_INTENTS_AN_EXAMPLE = 16;
const SURROGATE = /\p{Cs}/u;
const CONTROL = /[\p{Cc}\u2028\u2029]/u;

/**
 * Checks and tidies a user's example. Nothing changes an example after this.
 *
 * Its `text` has no markup, and its `intents` are empty for "no intent". `shipped` lists those of
 * them that a bundle has had. Its `slots` are read from the markup, and are in the order spoken.
 * If slots are given, even none, the text is literal.
 */
export function makeExample(written, intents, { correction = false, shipped = [], slots } = {}) {
  checkText(written);
  const given = slots ? { text: written, slots } : parse(written);
  const text = trim(checkText(given.text));
  if (!text) throw new Error("an example is empty; give a sentence for each example");
  const names = intentNames(intents);
  if (names.length > MAX_INTENTS_AN_EXAMPLE) {
    throw new RangeError(
      `${quoted(text)} has ${names.length} intents, past the limit of ` +
        `${MAX_INTENTS_AN_EXAMPLE}; split it into shorter examples`,
    );
  }
  return {
    text,
    intents: names,
    correction,
    shipped: intentNames(shipped).filter((name) => names.includes(name)),
    slots: names.length ? checkSlots(given) : [],
  };
}

export function checkCount(examples) {
  if (examples > MAX_EXAMPLES_A_CALL) {
    throw new RangeError("there are more than 10,000 examples; a personal layer keeps far fewer");
  }
}

export function checkText(text) {
  if (typeof text !== "string") throw new TypeError("a sentence must be a string");
  if (isLongerThan(text, MAX_CHARACTERS)) {
    throw new RangeError(
      `${quoted(text)} is longer than the limit of 10,000 characters; give one utterance at a time`,
    );
  }
  if (SURROGATE.test(text)) {
    throw new Error(
      `${quoted(text)} is not valid Unicode; it may be cut in the middle of an emoji`,
    );
  }
  return text;
}

/** Returns one name, several or null as a list of tidied names without repeats. */
export function intentNames(intents) {
  if (intents === undefined)
    throw new TypeError('the intent is missing; give null for "no intent"');
  return intents === null ? [] : [...new Set([intents].flat().map(checkIntentName))];
}

/** Returns an intent's name, tidied. */
export function checkIntentName(name) {
  return checkName(name, "an intent", "lights_on");
}

function checkName(given, owner, sample) {
  if (typeof given !== "string") throw new TypeError(`${owner}'s name must be a string`);
  const name = trim(given);
  if (!name) throw new Error(`${owner}'s name is empty; give a name such as ${sample}`);
  // Composing can make a name longer, and a saved name has to pass this check again.
  const composed = name.normalize("NFC");
  const isLong = [name, composed].some((form) => isLongerThan(form, MAX_NAME_CHARACTERS));
  if (isLong || CONTROL.test(name)) {
    throw new Error(
      `${quoted(name)} cannot name ${owner}; use one line of at most ` +
        `${MAX_NAME_CHARACTERS} characters, without tabs or control characters`,
    );
  }
  return checkText(composed);
}

/** Returns slots in the order spoken, with their places in the trimmed text. */
function checkSlots({ text, slots }) {
  const sorted = slots.map((slot) => checkSlot(text, slot)).sort((a, b) => a.start - b.start);
  if (sorted.some(({ end }, at) => end > sorted[at + 1]?.start)) {
    throw new Error(`${quoted(text)} has slots that overlap; give each word one slot at most`);
  }
  const shift = trimmedRange(text).start;
  return sorted.map((slot) => ({ ...slot, start: slot.start - shift, end: slot.end - shift }));
}

/** Returns a slot without spaces at its ends, and without a value that only repeats its words. */
function checkSlot(text, slot) {
  const name = checkName(slot.name, "a slot", "room");
  const { start, end } = trimmedRange(text, slot.start, slot.end);
  if (start >= end) {
    throw new Error(`${quoted(text)} has a slot without words; check its start and its end`);
  }
  const value = trim(checkText(slot.value ?? ""));
  return { name, start, end, value: value && value !== text.slice(start, end) ? value : null };
}
