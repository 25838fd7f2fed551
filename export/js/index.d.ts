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
   * time or a date, always null.
   */
  value: string | number | null;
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

export interface Classifier {
  readonly intents: readonly string[];
  /** The bundle's threshold. */
  readonly threshold: number;
  tokenize(text: string): { ids: number[]; truncated: boolean };
  predict(text: string, options?: PredictOptions): Promise<Prediction>;
  /** Frees the model. */
  close(): Promise<void>;
}

/** Gives the bytes of one of a bundle's files. */
export type Reader = (name: string) => Promise<Uint8Array | ArrayBuffer>;

/**
 * @param bundle The bundle's folder: a path in Node, a URL in a browser, or a function that reads it.
 * @param ort The ONNX Runtime module, in place of `onnxruntime-node` or `onnxruntime-web/wasm`.
 */
export function load(bundle: string | URL | Reader, ort?: object): Promise<Classifier>;
