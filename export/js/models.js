// A bundle's ONNX sessions. They take and give arrays, and all of the maths is inside them.
//
// What answers a question is a "fit". It has the `intents` of the outputs' columns, the `slots`
// by their numbers, and `run(ids, threshold, allowed)`, which gives the outputs.

const ANSWER = ["scores", "selected", "withheld", "commands", "slots"];
const KINDS = { example: 0, correction: 1, name: 2 };
const ARRAYS = { float32: Float32Array, int64: BigInt64Array };

/** The model of a classifier without a layer. It is its own fit. */
export class PlainModel {
  #ort;
  #session;

  static async open(ort, model, manifest) {
    return new PlainModel(ort, await startSession(ort, model), manifest);
  }

  constructor(ort, session, { intents, slots }) {
    this.#ort = ort;
    this.#session = session;
    this.intents = Object.freeze(intents);
    this.slots = slots;
  }

  run(ids, threshold, allowed) {
    const mask = integers(
      this.#ort,
      ids.map(() => 1),
      [1, ids.length],
    );
    const feeds = question(this.#ort, ids, threshold, allowed);
    return this.#session.run({ ...feeds, attention_mask: mask });
  }

  close() {
    return this.#session.release();
  }
}

/** The lesson model, which fits a layer's examples, and the ask model, which answers with that. */
export class LayerModels {
  #ort;
  #ask;
  #lesson;
  #manifest;
  #sentences;
  #emptyFit;
  // The encodings of the last fit's rows and of those asked for since, by their token ids.
  #encodings = new Map();

  static async open(ort, { ask, lesson }, manifest, sentences) {
    const models = new LayerModels(ort, manifest, sentences);
    try {
      models.#ask = await startSession(ort, ask);
      models.#lesson = await startSession(ort, lesson);
      models.#emptyFit = await models.#lesson.run(models.#lessonFeeds([], [], []));
    } catch (error) {
      await models.close();
      throw error;
    }
    return models;
  }

  constructor(ort, manifest, sentences) {
    this.#ort = ort;
    this.#manifest = manifest;
    this.#sentences = sentences;
  }

  /** Tells whether the encoder knows a word of an example. */
  async canRead(example) {
    return (await this.#encode(this.#sentences.of(example).ids)) !== null;
  }

  /** Returns the fit of the bundle with these examples. Those that it cannot read are left out. */
  async fit(examples) {
    const { intents: shipped, slots: marked, personal } = this.#manifest;
    const rows = await this.#readable(examples.map((example) => this.#exampleRow(example)));
    const intents = Object.freeze([
      ...new Set([...shipped, ...rows.flatMap((row) => row.intents)]),
    ]);
    rows.push(
      ...(await this.#readable(intents.slice(shipped.length).map((name) => this.#nameRow(name)))),
    );
    const slots = [...marked, ...personal.slots];
    for (const { name } of rows.flatMap((row) => row.marks)) {
      if (!slots.some((slot) => slot.name === name)) slots.push({ name, type: "text" });
    }
    const tensors = await this.#lesson.run(this.#lessonFeeds(rows, intents, slots));
    this.#encodings = new Map(rows.map(({ ids, encoding }) => [ids.join(), encoding]));
    const run = (...asked) => this.#runAsk(tensors, question(this.#ort, ...asked), false);
    return { intents, slots, run };
  }

  async close() {
    await this.#ask?.release();
    await this.#lesson?.release();
  }

  #exampleRow(example) {
    const { ids, marks } = this.#sentences.of(example);
    const kind = example.correction ? KINDS.correction : KINDS.example;
    return { ids, kind, intents: example.intents, marks };
  }

  #nameRow(name) {
    return { ids: this.#sentences.nameIds(name), kind: KINDS.name, intents: [name], marks: [] };
  }

  /** Returns the rows that the encoder can read, each with its `encoding`. */
  async #readable(rows) {
    const readable = [];
    for (const row of rows) {
      const encoding = await this.#encode(row.ids);
      if (encoding) readable.push({ ...row, encoding });
    }
    return readable;
  }

  /** Returns the tensors that the lesson model needs of a sentence, or null if it is unreadable. */
  async #encode(ids) {
    const key = ids.join();
    if (!this.#encodings.has(key)) {
      const { intents, threshold } = this.#manifest;
      const feeds = question(this.#ort, ids, threshold, new Uint8Array(intents.length).fill(1));
      const outputs = await this.#runAsk(this.#emptyFit, feeds, true);
      this.#encodings.set(key, outputs.readable.data[0] ? outputs : null);
    }
    return this.#encodings.get(key);
  }

  /** The ask model either encodes an example or answers, and its other outputs are placeholders. */
  #runAsk(fitTensors, feeds, isExample) {
    const mode = new this.#ort.Tensor("bool", Uint8Array.of(isExample), []);
    const encoding = ["readable", ...Object.keys(this.#manifest.personal.example)];
    const inputs = { ...fitTensors, ...feeds, is_example: mode };
    return this.#ask.run(inputs, isExample ? encoding : ANSWER);
  }

  #lessonFeeds(rows, intents, slots) {
    const columns = new Map(intents.map((name, column) => [name, column]));
    const numbers = new Map(slots.map(({ name }, number) => [name, number]));
    const labels = rows.flatMap((row, at) => row.intents.map((name) => [at, columns.get(name)]));
    const spans = rows.flatMap(({ marks }, at) => {
      return marks.map(({ name, first, after }) => [at, numbers.get(name), first, after]);
    });
    const feeds = {
      kinds: integers(
        this.#ort,
        rows.map(({ kind }) => kind),
        [rows.length],
      ),
      labels: integers(this.#ort, labels.flat(), [labels.length, 2]),
      spans: integers(this.#ort, spans.flat(), [spans.length, 4]),
    };
    for (const [name, form] of Object.entries(this.#manifest.personal.example)) {
      feeds[name] = joined(
        this.#ort,
        rows.map(({ encoding }) => encoding[name]),
        form,
      );
    }
    return feeds;
  }
}

function startSession(ort, model) {
  // Threads that spin between queries drain a battery.
  return ort.InferenceSession.create(model, { extra: { session: { force_spinning_stop: "1" } } });
}

function question(ort, ids, threshold, allowed) {
  return {
    input_ids: integers(ort, ids, [1, ids.length]),
    threshold: new ort.Tensor("float32", Float32Array.of(threshold), []),
    allowed: new ort.Tensor("bool", allowed, [allowed.length]),
  };
}

function integers(ort, numbers, shape) {
  return new ort.Tensor("int64", BigInt64Array.from(numbers, BigInt), shape);
}

/** Joins tensors along their first axis. `shape` has the sizes of the others. */
function joined(ort, tensors, { type, shape }) {
  const whole = new ARRAYS[type](tensors.reduce((size, { data }) => size + data.length, 0));
  let [at, rows] = [0, 0];
  for (const { data, dims } of tensors) {
    whole.set(data, at);
    at += data.length;
    rows += dims[0];
  }
  return new ort.Tensor(type, whole, [rows, ...shape]);
}
