// A bundle on any build of ONNX Runtime. index.d.ts describes the interface.

import { answer } from "./answers.js";
import {
  readLayerModels,
  readManifest,
  readPlainModel,
  readValues,
  readVocabulary,
} from "./bundle.js";
import { checkCount, checkIntentName, checkText, intentNames, makeExample } from "./examples.js";
import { decodeLines, readLines } from "./lines.js";
import { LayerModels, PlainModel } from "./models.js";
import { PersonalLayer } from "./personal.js";
import { Sentences } from "./sentences.js";
import { Tokenizer } from "./tokenizer.js";

/** Returns `personal` and `ort` from the second argument of `load`, which may be `ort` itself. */
export function readOptions(given) {
  if (given?.InferenceSession) return { ort: given };
  if (typeof (given ?? {}) !== "object" || given instanceof URL) {
    throw new TypeError('give the options as an object, as in load(bundle, { personal: "anna" })');
  }
  const { personal = null, ort } = given ?? {};
  const isName = personal instanceof URL || (typeof personal === "string" && personal !== "");
  if (personal !== null && !isName) {
    throw new TypeError(
      "`personal` must be a file's path in Node, or a database's name in a browser",
    );
  }
  return { personal, ort };
}

/** Returns a classifier, which has a personal layer if there is a `storage` for one. */
export async function open(read, ort, storage) {
  const manifest = await readManifest(read);
  if (storage && !manifest.personal) {
    throw new Error("this bundle cannot learn; export it again with a newer edge-cll");
  }
  const [vocabulary, values, bytes] = await Promise.all([
    readVocabulary(read),
    readValues(read, manifest),
    storage ? readLayerModels(read, manifest) : readPlainModel(read, manifest),
  ]);
  const tokenizer = new Tokenizer(manifest.wordpiece, vocabulary, manifest.max_tokens);
  if (!storage) {
    const plain = await PlainModel.open(ort, bytes, manifest);
    return new Classifier(manifest, tokenizer, values, { plain });
  }
  const sentences = new Sentences(tokenizer, manifest.personal.stops);
  const models = await LayerModels.open(ort, bytes, manifest, sentences);
  const layer = await PersonalLayer.open(storage, models, manifest, sentences);
  return new Classifier(manifest, tokenizer, values, { layer });
}

class Classifier {
  #tokenizer;
  #meanings;
  // A classifier has one of these two.
  #plain;
  #layer;
  #isClosed = false;

  constructor({ threshold, fixed }, tokenizer, values, { plain, layer }) {
    this.#tokenizer = tokenizer;
    this.#meanings = { values, fixed };
    this.#plain = plain;
    this.#layer = layer;
    this.threshold = threshold;
    // These are the object's own, so that a copy of it or a framework's proxy has them too.
    Object.defineProperties(this, {
      intents: { enumerable: true, get: () => (plain ?? layer.fit).intents },
      missing: { enumerable: true, get: () => layer?.missing ?? [] },
    });
  }

  tokenize(text) {
    const { ids, truncated } = this.#encode(text);
    return { ids, truncated };
  }

  async predict(text, { threshold = this.threshold, only = null } = {}) {
    this.#checkOpen();
    if (!(typeof threshold === "number" && threshold >= 0 && threshold <= 1)) {
      throw new RangeError("the threshold must be a number from 0 to 1");
    }
    if (only !== null && !Array.isArray(only)) {
      throw new TypeError("`only` must be an array of intent names");
    }
    const question = { text, ...this.#encode(text), threshold, only };
    const answerWith = (fit) => answer(fit, this.#meanings, question);
    return this.#layer ? this.#layer.ask(answerWith) : answerWith(this.#plain);
  }

  async learn(intents, texts) {
    const [layer, names, sentences] = [this.#personal(), intentNames(intents), [texts].flat()];
    checkCount(sentences.length);
    return layer.teach(sentences.map((text) => ({ example: makeExample(text, names) })));
  }

  async correct(text, intents) {
    return this.#personal().teach([{ example: makeExample(text, intents, { correction: true }) }]);
  }

  async learnFrom(jsonLines) {
    const layer = this.#personal();
    const isBytes = ArrayBuffer.isView(jsonLines) || jsonLines instanceof ArrayBuffer;
    if (!isBytes && typeof jsonLines !== "string") {
      throw new TypeError("give the JSON lines as one string, or as its bytes");
    }
    return layer.teach(readLines(isBytes ? decodeLines(jsonLines) : jsonLines), { fromFile: true });
  }

  async forget(what) {
    const layer = this.#personal();
    if (typeof what === "string" || Array.isArray(what)) {
      return layer.forgetSentences([what].flat().map(checkText));
    }
    const keys = Object.keys(what ?? {}).join();
    if (keys === "intent") return layer.forgetIntent(checkIntentName(what.intent));
    if (keys === "all" && what.all === true) return layer.forgetAll();
    throw new TypeError(
      "say what to forget: a sentence, a list of them, { intent } or { all: true }",
    );
  }

  async rename(oldName, newName) {
    return this.#personal().rename(checkIntentName(oldName), checkIntentName(newName));
  }

  async examples() {
    return this.#personal().lines();
  }

  async close() {
    if (this.#isClosed) return;
    this.#isClosed = true;
    await (this.#layer ?? this.#plain).close();
  }

  #encode(text) {
    if (typeof text !== "string") throw new TypeError("the text must be a string");
    return this.#tokenizer.encode(text);
  }

  #checkOpen() {
    if (this.#isClosed) throw new Error("the classifier is closed");
  }

  #personal() {
    this.#checkOpen();
    if (this.#layer) return this.#layer;
    throw new Error(
      "this classifier has no personal layer; open one with load(bundle, { personal }), " +
        "where `personal` is a file's path in Node, or a database's name in a browser",
    );
  }
}
