// An open personal layer. It keeps its examples and their fit in step with what is saved.
//
// A "storage" holds the layer's JSON lines. It has a `name`, `close()`, `read()`, and
// `replace(expected, lines)`, which saves nothing and gives false unless it still holds `expected`.

import { LayerRules } from "./layer.js";
import { readLines, writeLines } from "./lines.js";
import { located, quoted } from "./wording.js";

export class PersonalLayer {
  #storage;
  #models;
  #sentences;
  #rules;
  #lastCall = Promise.resolve();
  // These change together, and only to what is saved.
  #saved = null;
  #examples = [];
  fit;
  missing;

  static async open(storage, models, manifest, sentences) {
    const layer = new PersonalLayer(storage, models, manifest, sentences);
    try {
      await layer.#refresh();
    } catch (error) {
      await layer.close();
      throw error;
    }
    return layer;
  }

  constructor(storage, models, manifest, sentences) {
    this.#storage = storage;
    this.#models = models;
    this.#sentences = sentences;
    this.#rules = new LayerRules(manifest, sentences);
  }

  /** Returns what `answer` gives for the fit of what is saved now. */
  ask(answer) {
    return this.#inTurn(async () => {
      // A browser reads its database while the model runs, and mostly nothing has changed.
      const before = this.fit;
      const reading = this.#read();
      const early = answer(before);
      await Promise.allSettled([reading, early]);
      await this.#adopt(await reading);
      return this.fit === before ? early : answer(this.fit);
    });
  }

  lines() {
    return this.#inTurn(async () => {
      await this.#refresh();
      return writeLines(this.#examples);
    });
  }

  /** Teaches each `example` of `lines`. It has a `number` if it comes from a file. */
  teach(lines, options) {
    const taught = lines.map(({ example }) => example);
    return this.#change(async (examples) => {
      const change = this.#rules.teach(examples, taught, options);
      await this.#checkReadable(lines, change.examples);
      return change;
    });
  }

  forgetSentences(texts) {
    return this.#change((examples) => this.#rules.forgetSentences(examples, texts));
  }

  forgetIntent(name) {
    return this.#change((examples) => this.#rules.forgetIntent(examples, name));
  }

  forgetAll() {
    return this.#change((examples) => ({ examples: [], result: examples.length }));
  }

  rename(oldName, newName) {
    return this.#change((examples) => this.#rules.rename(examples, oldName, newName));
  }

  close() {
    return this.#inTurn(async () => {
      await this.#storage.close();
      await this.#models.close();
    });
  }

  /** Runs a call when all earlier ones have finished. */
  #inTurn(call) {
    const result = this.#lastCall.then(call);
    this.#lastCall = result.catch(() => {});
    return result;
  }

  /** Fits and saves what `edit` makes of the examples. It starts again if another writer saves. */
  #change(edit) {
    return this.#inTurn(async () => {
      for (;;) {
        const saved = await this.#read();
        const { examples, result } = await edit(this.#parse(saved));
        const lines = writeLines(examples);
        if (lines === saved) {
          await this.#adopt(saved);
          return result;
        }
        const fit = await this.#models.fit(this.#rules.toFit(examples));
        if (await this.#replace(saved, lines)) {
          this.#become(lines, examples, fit);
          return result;
        }
      }
    });
  }

  /** Refuses a taught sentence that the encoder cannot read. Dropped ones are not encoded. */
  async #checkReadable(lines, kept) {
    const identity = (example) => this.#sentences.of(example).identity;
    const unchecked = new Map(kept.map((example) => [identity(example), example]));
    for (const { example, number } of lines) {
      const keptExample = unchecked.get(identity(example));
      unchecked.delete(identity(example));
      if (keptExample && !(await this.#models.canRead(keptExample))) {
        const error = new Error(`${quoted(example.text)} has no word that the encoder knows`);
        throw number ? located(`line ${number}`, error) : error;
      }
    }
  }

  async #refresh() {
    await this.#adopt(await this.#read());
  }

  /** Fits saved lines, unless they are those that this layer has fitted already. */
  async #adopt(lines) {
    if (lines === this.#saved) return;
    const examples = this.#parse(lines);
    this.#become(lines, examples, await this.#models.fit(this.#rules.toFit(examples)));
  }

  #parse(lines) {
    if (lines === this.#saved) return this.#examples;
    try {
      return readLines(lines, this.#examples).map(({ example }) => example);
    } catch (error) {
      throw this.#failure("is damaged, and is left as it is", error);
    }
  }

  #become(lines, examples, fit) {
    this.#saved = lines;
    this.#examples = examples;
    this.fit = fit;
    this.missing = Object.freeze(this.#rules.missing(examples));
  }

  async #read() {
    try {
      return await this.#storage.read();
    } catch (error) {
      throw this.#failure("cannot be read", error);
    }
  }

  async #replace(expected, lines) {
    try {
      return await this.#storage.replace(expected, lines);
    } catch (error) {
      throw this.#failure("cannot be saved, and is left as it was", error);
    }
  }

  #failure(what, cause) {
    return located(`the personal layer ${JSON.stringify(this.#storage.name)} ${what}`, cause);
  }
}
