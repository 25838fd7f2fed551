// A bundle on any build of ONNX Runtime. index.d.ts describes the interface.

import { CommandReader } from "./commands.js";
import { Tokenizer } from "./tokenizer.js";

const FORMAT = 1;
const REASONS = [null, "negated", "mentioned"];

export async function open(read, ort) {
  const json = async (name) => {
    const text = new TextDecoder().decode(await read(name));
    try {
      return JSON.parse(text);
    } catch (cause) {
      throw new Error(`${name} is not JSON; check the bundle's address`, { cause });
    }
  };
  const manifest = await json("manifest.json");
  if (manifest.format !== FORMAT) {
    throw new Error(`this client reads bundles of format ${FORMAT}, not ${manifest.format}`);
  }
  if (!manifest.wordpiece) throw new Error("this client reads only bundles with BERT's tokeniser");
  const [{ model: pieces }, file, values] = await Promise.all([
    json("tokenizer.json"),
    read("model.onnx"),
    readValues(read, manifest),
  ]);
  if (file.byteLength !== manifest.model_bytes) {
    throw new Error("model.onnx is cut short or from another export; copy the whole bundle again");
  }
  // This runtime cannot override an input's default, so the defaults are left off.
  const graph = asBytes(file).subarray(0, -manifest.defaults_bytes);
  const moreOutputs = manifest.more_outputs ?? [];
  const model = new Uint8Array(graph.length + moreOutputs.length);
  model.set(graph);
  model.set(moreOutputs, graph.length);
  // Threads that spin between queries drain a battery.
  const options = { extra: { session: { force_spinning_stop: "1" } } };
  const session = await ort.InferenceSession.create(model, options);
  const tokenizer = new Tokenizer(manifest.wordpiece, pieces.vocab, manifest.max_tokens);
  return new Classifier(ort, session, tokenizer, new CommandReader(manifest, values), manifest);
}

/** Returns the slots' listed values. A bundle without any has no file for them. */
async function readValues(read, manifest) {
  if (!manifest.values) return [];
  const bytes = asBytes(await read("values.json"));
  if (crc32(bytes) !== manifest.values_crc32) {
    throw new Error("values.json is changed or from another export; copy the whole bundle again");
  }
  return JSON.parse(new TextDecoder().decode(bytes));
}

function asBytes(file) {
  return ArrayBuffer.isView(file) ? file : new Uint8Array(file);
}

/** The checksum of zip files. A browser has hashes of its own only on a secure page. */
function crc32(bytes) {
  let sum = ~0;
  for (let at = 0; at < bytes.length; at++) {
    sum ^= bytes[at];
    for (let bit = 0; bit < 8; bit++) sum = (sum >>> 1) ^ (0xedb88320 & -(sum & 1));
  }
  return ~sum >>> 0;
}

class Classifier {
  #ort;
  #session;
  #tokenizer;
  #commandReader;

  constructor(ort, session, tokenizer, commandReader, { intents, threshold }) {
    this.#ort = ort;
    this.#session = session;
    this.#tokenizer = tokenizer;
    this.#commandReader = commandReader;
    this.intents = Object.freeze(intents);
    this.threshold = threshold;
  }

  tokenize(text) {
    const { ids, truncated } = this.#encode(text);
    return { ids, truncated };
  }

  async predict(text, { threshold = this.threshold, only } = {}) {
    if (!this.#session) throw new Error("the classifier is closed");
    if (!(typeof threshold === "number" && threshold >= 0 && threshold <= 1)) {
      throw new RangeError("the threshold must be a number from 0 to 1");
    }
    const allowed = this.#allowed(only ?? this.intents);
    const { ids, words, truncated } = this.#encode(text);
    const { Tensor } = this.#ort;
    const outputs = await this.#session.run({
      input_ids: new Tensor("int64", BigInt64Array.from(ids, BigInt), [1, ids.length]),
      attention_mask: new Tensor("int64", new BigInt64Array(ids.length).fill(1n), [1, ids.length]),
      threshold: new Tensor("float32", Float32Array.of(threshold), []),
      allowed: new Tensor("bool", allowed, [allowed.length]),
    });
    const [score, chosen] = [outputs.scores.data, outputs.selected.data];
    const order = [...allowed.keys()]
      .filter((at) => allowed[at])
      .sort((a, b) => chosen[b] - chosen[a] || score[b] - score[a]);
    const ranking = order.map((at) => ({ intent: this.intents[at], score: score[at] }));
    const intents = order.filter((at) => chosen[at]).map((at) => this.intents[at]);
    const confidence = ranking[0]?.score ?? 0;
    // An older bundle lacks these outputs.
    const withheld = outputs.withheld ? this.#withheld(outputs.withheld.data, words) : [];
    const overWholeText = (ranked) => ({ ...ranked, start: 0, end: text.length, slots: [] });
    const commands = outputs.commands
      ? this.#commandReader.read(outputs, text, words)
      : ranking.slice(0, intents.length).map(overWholeText);
    const intent = intents[0] ?? null;
    return { text, intents, intent, confidence, ranking, commands, withheld, truncated };
  }

  async close() {
    const session = this.#session;
    this.#session = undefined;
    await session?.release();
  }

  #encode(text) {
    if (typeof text !== "string") throw new TypeError("the text must be a string");
    return this.#tokenizer.encode(text);
  }

  #withheld(rows, words) {
    const found = [...this.intents.keys()]
      .filter((at) => rows[3 * at])
      .map((at) => {
        const [reason, first, after] = Array.from(rows.subarray(3 * at, 3 * at + 3), Number);
        const [{ start }, { end }] = [words[first], words[after - 1]];
        return { intent: this.intents[at], reason: REASONS[reason], start, end };
      });
    return found.sort((a, b) => a.start - b.start);
  }

  #allowed(only) {
    if (!Array.isArray(only)) throw new TypeError("`only` must be an array of intent names");
    const wanted = new Set(only);
    const allowed = Uint8Array.from(this.intents, (name) => wanted.delete(name));
    for (const name of wanted) throw new RangeError(`there is no intent ${JSON.stringify(name)}`);
    return allowed;
  }
}
