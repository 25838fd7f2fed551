// The rules of a personal layer, which is a list of examples, oldest first.
// Each change returns new `examples` with its `result`, and leaves the old list alone.

import { markedUp, parse } from "./markup.js";
import { quoted } from "./wording.js";

const NO_INTENT = "(no intent)";

export class LayerRules {
  #base;
  #memory;
  #sentences;

  /** @param sentences The bundle's `Sentences`. */
  constructor({ intents, personal }, sentences) {
    this.#base = new Set(intents);
    this.#memory = personal.memory;
    this.#sentences = sentences;
  }

  /** Adds the `taught` examples. A plain one that comes `fromFile` does not undo a correction. */
  teach(examples, taught, { fromFile = false } = {}) {
    this.#checkNotReserved(taught.flatMap(({ intents }) => intents));
    // A Map keeps its keys in order. A new encoder can make several saved lines one sentence.
    const layer = new Map(examples.entries());
    const placesOf = groupBy(layer.keys(), (place) => this.#identity(layer.get(place)));
    const counts = { added: 0, changed: 0, unchanged: 0 };
    for (const [at, example] of taught.entries()) {
      const places = placesOf.get(this.#identity(example)) ?? [];
      const had = layer.get(places.at(-1));
      if (had && this.#stays(had, example, fromFile)) {
        counts.unchanged++;
        continue;
      }
      counts[had ? "changed" : "added"]++;
      for (const place of places) layer.delete(place);
      layer.set(examples.length + at, had?.correction ? { ...example, correction: true } : example);
      placesOf.set(this.#identity(example), [examples.length + at]);
    }
    const { kept, dropped } = withinMemory([...layer.values()], this.#memory);
    // A file may list a name as shipped that this user has taught, and that must not go missing.
    const missing = this.missing(examples);
    const own = [
      ...examples.flatMap(({ intents }) => without(intents, missing)),
      ...taught.flatMap(({ intents, shipped }) => without(intents, shipped)),
    ];
    const result = { ...counts, dropped: dropped.map(markedUp) };
    return { examples: this.#withShipped(kept, own), result };
  }

  forgetSentences(examples, texts) {
    const saved = new Set(examples.map((example) => this.#identity(example)));
    const unwanted = new Set();
    for (const text of texts) {
      const identities = readings(text).map((plain) => this.#identity({ text: plain, slots: [] }));
      const identity = identities.find((each) => saved.has(each));
      if (identity === undefined) throw notInLayer(`the sentence ${quoted(text)}`, "forgotten");
      unwanted.add(identity);
    }
    const kept = examples.filter((example) => !unwanted.has(this.#identity(example)));
    return { examples: this.#withShipped(kept), result: examples.length - kept.length };
  }

  forgetIntent(examples, name) {
    const count = countWith(examples, name, "forgotten");
    const kept = examples.flatMap((example) => {
      if (!example.intents.includes(name)) return [example];
      const intents = without(example.intents, [name]);
      return intents.length ? [{ ...example, intents }] : [];
    });
    return { examples: this.#withShipped(kept), result: count };
  }

  rename(examples, oldName, newName) {
    this.#checkNotReserved([newName]);
    const count = countWith(examples, oldName, "renamed");
    const moved = examples.map((example) => {
      if (!example.intents.includes(oldName)) return example;
      const intents = example.intents.map((name) => (name === oldName ? newName : name));
      return { ...example, intents: [...new Set(intents)] };
    });
    return { examples: this.#withShipped(moved, [newName]), result: count };
  }

  /** Returns the names that an earlier bundle had, and this one lacks. */
  missing(examples) {
    const shipped = new Set(examples.flatMap((example) => example.shipped));
    return [...shipped].filter((name) => !this.#base.has(name));
  }

  /** Returns the examples as they are fitted: without missing intents, and each sentence once. */
  toFit(examples) {
    const missing = this.missing(examples);
    const latest = new Map();
    for (const example of examples) {
      const fitted = withoutIntents(example, missing);
      if (!fitted) continue;
      latest.delete(this.#identity(example));
      latest.set(this.#identity(example), fitted);
    }
    return [...latest.values()];
  }

  #identity(example) {
    return this.#sentences.of(example).identity;
  }

  /** Tells whether an example that the layer `had` stays as it is when its sentence is taught. */
  #stays(had, taught, fromFile) {
    if (taught.correction && !had.correction) return false;
    if (had.correction && fromFile && !taught.correction) return true;
    const marks = (example) => JSON.stringify(this.#sentences.of(example).marks);
    return groupOf(had) === groupOf(taught) && marks(had) === marks(taught);
  }

  /** Lists the bundle's intents as shipped, and takes the user's `own` names off those lists. */
  #withShipped(examples, own = []) {
    const missing = new Set(this.missing(examples));
    for (const name of own) missing.delete(name);
    return examples.map((example) => {
      const shipped = example.intents.filter((name) => this.#base.has(name) || missing.has(name));
      return shipped.join("\n") === example.shipped.join("\n") ? example : { ...example, shipped };
    });
  }

  #checkNotReserved(names) {
    if (names.includes(NO_INTENT) && !this.#base.has(NO_INTENT)) {
      throw new Error(
        `"${NO_INTENT}" stands for no intent, so it cannot name one; ` +
          "choose another name, or give null",
      );
    }
  }
}

/** Returns the examples that are `kept`, and those `dropped`, each from the largest group. */
function withinMemory(examples, memory) {
  if (examples.length <= memory) return { kept: examples, dropped: [] };
  const groups = [...groupBy(examples.keys(), (place) => groupOf(examples[place])).values()];
  if (groups.length > memory) {
    throw new RangeError(
      `a personal layer keeps ${memory} examples, and each is the last one of its intents; ` +
        "forget an intent first",
    );
  }
  const dropped = new Set();
  while (examples.length - dropped.size > memory) {
    const largest = groups.reduce((best, group) => {
      const isLarger = group.length > best.length;
      return isLarger || (group.length === best.length && group[0] < best[0]) ? group : best;
    });
    const oldestPlain = largest.findIndex((place) => !examples[place].correction);
    const [place] = largest.splice(Math.max(oldestPlain, 0), 1);
    dropped.add(place);
  }
  return {
    kept: examples.filter((_, place) => !dropped.has(place)),
    dropped: [...dropped].map((place) => examples[place]),
  };
}

/** Returns an example without the `missing` intents, or null if it then teaches nothing. */
function withoutIntents(example, missing) {
  const intents = without(example.intents, missing);
  if (intents.length === example.intents.length) return example;
  if (intents.length) return { ...example, intents };
  // As no intent, a correction still stops the wrong answer that it was made for.
  return example.correction ? { ...example, intents, slots: [] } : null;
}

/** Returns what a sentence may stand for, since it may come with or without its markup. */
function readings(text) {
  try {
    return [parse(text).text, text];
  } catch {
    return [text];
  }
}

/** Returns how many examples have an intent, and throws if none has. */
function countWith(examples, name, deed) {
  const count = examples.filter(({ intents }) => intents.includes(name)).length;
  if (!count) throw notInLayer(`the intent ${quoted(name)}`, deed);
  return count;
}

function notInLayer(subject, deed) {
  return new RangeError(
    `the personal layer does not have ${subject}; ` +
      `what the bundle was taught cannot be ${deed} from a layer`,
  );
}

/** Returns the same string for examples of the same intents. No name holds a line break. */
function groupOf({ intents }) {
  return [...intents].sort().join("\n");
}

function without(names, unwanted) {
  return names.filter((name) => !unwanted.includes(name));
}

function groupBy(items, keyOf) {
  const groups = new Map();
  for (const item of items) {
    const key = keyOf(item);
    if (!groups.has(key)) groups.set(key, []);
    groups.get(key).push(item);
  }
  return groups;
}
