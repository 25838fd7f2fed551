// Examples and intents' names as a bundle's tokeniser reads them.

// What Python counts as a digit: the decimal ones, and those that are raised, lowered or circled.
const DIGIT = /[\p{Nd}²³¹⁰⁴-⁹₀-₉①-⑨]/u;
const UPPER = /\p{Uppercase}/u;
const LOWER = /\p{Lowercase}/u;
const PART_OF_WORD = /[\p{L}\p{M}\p{N}'+#]/u;

export class Sentences {
  #tokenizer;
  #stops;
  #known = new WeakMap();

  constructor(tokenizer, stops) {
    this.#tokenizer = tokenizer;
    this.#stops = new Set(stops);
  }

  /**
   * Returns an example's token `ids`, an `identity` that is equal for the same sentence, and its
   * `marks`: its slots, each with the place of its `first` token and the place `after` its last.
   */
  of(example) {
    if (!this.#known.has(example)) this.#known.set(example, this.#read(example));
    return this.#known.get(example);
  }

  /** Returns the token ids of an intent's name, spelled as words. */
  nameIds(name) {
    return this.#tokenizer.encode(nameWords(name)).ids;
  }

  #read({ text, slots }) {
    const { ids, words } = this.#tokenizer.encode(text);
    const marks = slots.map(({ name, start, end, value }) => {
      const overlaps = (word) => word !== null && word.start < end && word.end > start;
      return {
        name,
        value,
        first: words.findIndex(overlaps),
        after: words.findLastIndex(overlaps) + 1,
      };
    });
    // Final stops are left out, unless the sentence has nothing else.
    const body = ids.slice(1, -1);
    const last = body.findLastIndex((id) => !this.#stops.has(id));
    const identity = (last < 0 ? body : body.slice(0, last + 1)).join();
    return { ids, identity, marks: marks.filter(({ first }) => first >= 0) };
  }
}

/** Spells a name as words: `lights_on` and `LightsOn` give "lights on". */
export function nameWords(name) {
  const spaced = Array.from(name).map((letter, at, letters) => {
    const [before, after] = [letters[at - 1] ?? " ", letters[at + 1] ?? " "];
    const endsAcronym = UPPER.test(before) && LOWER.test(after); // As the N of `SendSMSNow` does
    const startsWord = UPPER.test(letter) && (LOWER.test(before) || endsAcronym);
    const gap = startsWord || DIGIT.test(letter) !== DIGIT.test(before) ? " " : "";
    return gap + (PART_OF_WORD.test(letter) ? letter : " ");
  });
  return spaced.join("").toLowerCase().split(" ").filter(Boolean).join(" ");
}
