/** A score runs from 0 to 1 for its intent alone; scores need not add up to 1. */
export interface Ranked {
  intent: string;
  score: number;
}

/** The words that fill one of a command's slots. */
export interface Slot {
  name: string;
  /** The words as they were typed: the answer's `text.slice(start, end)`. */
  text: string;
  /**
   * For a text slot, the listed value that the words stand for, or else the words. For a number,
   * an ordinal or a duration in seconds, a number, or null if the words are no such value. For a
   * time or a date, always null. A fixed slot has no words, and may have a boolean or a list too.
   */
  value: string | number | boolean | (string | number | boolean)[] | null;
  start: number;
  end: number;
}

/** One thing to do, which `text.slice(start, end)` asks for. */
export interface Command {
  intent: string;
  /** The score of its intent. */
  score: number;
  start: number;
  end: number;
  /** In the order spoken. A name can come twice, as in "the hall and porch lights". */
  slots: Slot[];
}

/** An intent that `text.slice(start, end)` names without asking for it. */
export interface Withheld {
  intent: string;
  reason: "negated" | "mentioned";
  start: number;
  end: number;
}

export interface Prediction {
  text: string;
  /** The chosen intents, best first. */
  intents: string[];
  /** The first of them, or null for no intent. */
  intent: string | null;
  /** The score of `intent` or, if there is none, the best score. */
  confidence: number;
  /** Every allowed intent: the chosen ones, and then the others, best first. */
  ranking: Ranked[];
  /** What to do, in the order spoken. An intent can come twice, with other slots. */
  commands: Command[];
  /** In the order spoken. */
  withheld: Withheld[];
  /** Whether the text was cut at the encoder's length. */
  truncated: boolean;
}

export interface PredictOptions {
  /** The least score of a chosen intent, from 0 to 1. The default is the bundle's. */
  threshold?: number;
  /** Take all other intents out before choosing. */
  only?: readonly string[];
}

/** One intent, several, or null for "no intent". */
export type Intents = string | readonly string[] | null;

/** What a lesson did to the personal layer, counted in sentences. */
export interface Lesson {
  added: number;
  /** Those that the layer had with other intents or slots, or that have become corrections. */
  changed: number;
  unchanged: number;
  /** The examples that the layer's fixed memory had no room for, with their markup. */
  dropped: string[];
}

/**
 * The calls from `learn` to `examples` need `load(bundle, { personal })`. They take effect in the
 * order that they were made. A call that resolves has been saved, and one that rejects has changed
 * nothing.
 */
export interface Classifier {
  /** The bundle's intents, and then the personal ones, as of the last call that finished. */
  readonly intents: readonly string[];
  /** Intents that an earlier bundle had and this one lacks. Their examples stay saved. */
  readonly missing: readonly string[];
  /** The bundle's threshold. */
  readonly threshold: number;
  tokenize(text: string): { ids: number[]; truncated: boolean };
  predict(text: string, options?: PredictOptions): Promise<Prediction>;
  /** Teaches sentences, which may mark slots, as in "call [Anna](contact)". */
  learn(intents: Intents, texts: string | readonly string[]): Promise<Lesson>;
  /** Gives the right answer for a sentence that was answered wrongly. */
  correct(text: string, intents: Intents): Promise<Lesson>;
  /** Teaches the lines of `examples` or `edge-cll intents --examples`, as text or as UTF-8. */
  learnFrom(jsonLines: string | Uint8Array | ArrayBuffer): Promise<Lesson>;
  /** Forgets sentences, an intent or the whole layer, and returns how many examples had them. */
  forget(what: string | readonly string[] | { intent: string } | { all: true }): Promise<number>;
  /** Moves the layer's examples of an intent to another, which may exist, and returns how many. */
  rename(oldName: string, newName: string): Promise<number>;
  /** Returns the layer's examples, oldest first, as JSON lines for `edge-cll learn --from`. */
  examples(): Promise<string>;
  /** Frees the model. With a layer, it first waits for the calls that were made before. */
  close(): Promise<void>;
}

/** Gives the bytes of one of a bundle's files. */
export type Reader = (name: string) => Promise<Uint8Array | ArrayBuffer>;

export interface LoadOptions {
  /**
   * Where the personal layer is saved: a file's path or URL in Node, and the name of an IndexedDB
   * database in a browser. It need not exist yet.
   */
  personal?: string | URL;
  /** The ONNX Runtime module, in place of `onnxruntime-node` or `onnxruntime-web/wasm`. */
  ort?: object;
}

/** @param bundle The bundle's folder: a path in Node, a URL in a browser, or a `Reader`. */
export function load(bundle: string | URL | Reader, options?: LoadOptions): Promise<Classifier>;
/** The same as `load(bundle, { ort })`. */
export function load(bundle: string | URL | Reader, ort?: object): Promise<Classifier>;
