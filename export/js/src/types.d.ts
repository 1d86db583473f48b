/** What a model says of one text. These are the fields that every other interface gives. */
export interface Result {
  /** The labels at or above their thresholds, strongest first, joined by commas. */
  predicted: string;
  /** A probability for each label, in the model's order. */
  [score: `score_${string}`]: number;
  text_status: "ok" | "empty" | "truncated" | "unfamiliar";
}

/** What a model predicts, how it decides, and where it came from. */
export interface Card {
  labels: string[];
  /** The score at which each label is given. A single-label model has none. */
  thresholds: Record<string, number>;
  single_label: boolean;
  name: string;
  description: string;
  window_length: number;
  data: { name: string; credit: string; terms: string }[];
  checksums: Record<string, string>;
  format_version: number;
}

export interface Model {
  readonly card: Card;
  /** Returns one result for each text. A missing text is `empty`. */
  predict(texts: string | Iterable<string | null | undefined>): Promise<Result[]>;
  /** Returns the ids that the network reads for a text. */
  encode(text: string): number[];
  /** Frees the network's memory. The model cannot be used afterwards. */
  dispose(): void;
}

export interface LoadOptions {
  /** Where you serve the `wasm` folder of `@litertjs/core`. By default, `wasm/` beside the model. */
  wasmUrl?: string | URL;
}

/** Loads the file that `emotion-keras export tflite` writes. */
export function load(url: string | URL, options?: LoadOptions): Promise<Model>;
