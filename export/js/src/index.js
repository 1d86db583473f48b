/** @import { CompiledModel } from "@litertjs/core" */

import { Tensor, getGlobalLiteRtPromise, loadAndCompile, loadLiteRt } from "@litertjs/core";

import { fetchModelFile } from "./model-file.js";
import { result, windows } from "./results.js";
import { Tokenizer } from "./tokenizer.js";

const FIXED_SIGNATURE = "serving_default";

/** @type {typeof import("./types.js").load} */
export async function load(url, { wasmUrl } = {}) {
  const modelUrl = new URL(url, globalThis.document?.baseURI ?? location.href);
  const [file] = await Promise.all([
    fetchModelFile(modelUrl),
    startLiteRt(wasmUrl ?? new URL("wasm/", modelUrl)),
  ]);
  const { card } = file;
  const tokenizer = new Tokenizer(file.tokenizer);
  const network = await loadAndCompile(file.network, { accelerator: "wasm" });

  return {
    card,
    encode: (text) => tokenizer.encode(asString(text)).ids,
    dispose: () => network.delete(),
    async predict(texts) {
      const results = [];
      for (const text of typeof texts === "string" ? [texts] : [...texts]) {
        const reading = tokenizer.encode(asString(text));
        const scores = [];
        for (const window of windows(reading.ids, card.window_length)) {
          scores.push(await scoreWindow(network, window));
        }
        results.push(result(card, scores, reading));
      }
      return results;
    },
  };
}

/**
 * Starts the runtime, unless another model or the page itself has done so.
 * @param {string | URL} wasmUrl
 */
async function startLiteRt(wasmUrl) {
  try {
    await (getGlobalLiteRtPromise() ?? loadLiteRt(String(wasmUrl)));
  } catch (cause) {
    throw new Error(
      `LiteRT did not start from ${wasmUrl}. Serve a copy of ` +
        "node_modules/@litertjs/core/wasm there, or give its address as `wasmUrl`.",
      { cause },
    );
  }
}

/**
 * @param {CompiledModel} network
 * @param {Int32Array<ArrayBuffer>} ids
 */
async function scoreWindow(network, ids) {
  const input = new Tensor(ids, [1, ids.length]);
  try {
    const [output] = await network.run(FIXED_SIGNATURE, [input]);
    const scores = output.toTypedArray();
    output.delete();
    return scores;
  } finally {
    input.delete();
  }
}

/** @param {unknown} text */
function asString(text) {
  if (text === null || text === undefined) return "";
  if (typeof text !== "string") {
    throw new TypeError(`Expected each text to be a string, but one has the type ${typeof text}.`);
  }
  return text;
}
