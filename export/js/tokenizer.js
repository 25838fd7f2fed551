// WordPiece by the manifest's rules. docs/bundle.md gives the steps.

const DROPPED = "d";
const LETTER = "l";
const ALONE = "a";
// An accent that follows its letter is dropped, and is still part of the word in the text.
const ACCENT = /[\u0300-\u036f]/;

export class Tokenizer {
  #rules;
  #vocabulary;
  #room;

  /** @param vocabulary An object of pieces and their ids. */
  constructor(rules, vocabulary, maxTokens) {
    this.#rules = rules;
    this.#vocabulary = new Map(Object.entries(vocabulary));
    this.#room = maxTokens - 2;
  }

  /** `words` gives each id its word, whose `start` and `end` are places in `text`. */
  encode(text) {
    const body = [];
    for (const word of this.#words(text)) {
      for (const { id, end } of this.#pieces(word)) {
        // A word that is cut off ends with the last piece that is kept.
        if (body.length < this.#room) word.end = end;
        body.push({ id, word });
      }
      if (body.length > this.#room) break;
    }
    const kept = body.slice(0, this.#room);
    return {
      ids: [this.#rules.first, ...kept.map(({ id }) => id), this.#rules.last],
      words: [null, ...kept.map(({ word }) => word), null],
      truncated: body.length > this.#room,
    };
  }

  /** A word's `letters` are code points, and `ends` has the place in `text` after each. */
  *#words(text) {
    let word = null;
    for (const { letter, start, end } of this.#normalized(text)) {
      const kind = this.#kind(letter);
      if (kind === LETTER) {
        word ??= { letters: [], ends: [], start };
        word.end = end;
        if (word.letters.length <= this.#rules.longest_word) {
          word.letters.push(letter);
          word.ends.push(end);
        }
      } else if (kind !== DROPPED) {
        if (word) yield word;
        if (kind === ALONE) yield { letters: [letter], ends: [end], start, end };
        word = null;
      } else if (word?.end === start && ACCENT.test(letter)) {
        word.end = word.ends[word.ends.length - 1] = end;
      }
    }
    if (word) yield word;
  }

  *#normalized(text) {
    let start = 0;
    for (const character of text) {
      const end = start + character.length;
      const plain = this.#rules.replacements?.[character] ?? character;
      const parts = this.#rules.decompose ? plain.normalize("NFD") : plain;
      for (const letter of this.#rules.lowercase ? parts.toLowerCase() : parts) {
        yield { letter, start, end };
      }
      start = end;
    }
  }

  #kind(character) {
    const { starts, kinds } = this.#rules;
    const code = character.codePointAt(0);
    let [low, high] = [0, starts.length];
    while (high - low > 1) {
      const middle = (low + high) >> 1;
      if (starts[middle] <= code) low = middle;
      else high = middle;
    }
    return kinds[low];
  }

  /** Returns each piece's `id`, and its `end` in the text. */
  #pieces({ letters, ends, end: wordEnd }) {
    const { prefix, longest_word: longest } = this.#rules;
    const unknown = [{ id: this.#rules.unknown, end: wordEnd }];
    if (letters.length > longest) return unknown;
    const pieces = [];
    for (let start = 0, end = letters.length; start < letters.length; ) {
      const id = this.#vocabulary.get((start ? prefix : "") + letters.slice(start, end).join(""));
      if (id !== undefined) {
        pieces.push({ id, end: ends[end - 1] });
        [start, end] = [end, letters.length];
      } else if (--end === start) {
        return unknown;
      }
    }
    return pieces;
  }
}
