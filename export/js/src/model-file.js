/** @import { TokenizerJson } from "./tokenizer.js" */
/** @import { Card } from "./types.js" */

import { strFromU8, unzipSync } from "fflate";

const FORMAT_VERSION = 2;

/**
 * Fetches a `.tflite` file: a LiteRT network, followed by a ZIP of its card and its tokenizer.
 * @param {URL} url
 */
export async function fetchModelFile(url) {
  const response = await fetch(url);
  if (!response.ok) {
    throw new Error(`There is no model at ${url} (HTTP ${response.status}). Check the address.`);
  }
  const parts = await unpack(new Uint8Array(await response.arrayBuffer())).catch((cause) => {
    throw new Error(
      `${url} is damaged or is not an emotion-keras model. Export or copy it again.`,
      { cause },
    );
  });
  if (parts.card.format_version > FORMAT_VERSION) {
    throw new Error(
      `${url} has format version ${parts.card.format_version}, and this package reads up to ` +
        `version ${FORMAT_VERSION}. Upgrade it.`,
    );
  }
  return parts;
}

/**
 * @param {Uint8Array<ArrayBuffer>} bytes
 * @returns {Promise<{network: Uint8Array, card: Card, tokenizer: TokenizerJson}>}
 */
async function unpack(bytes) {
  const files = unzipSync(bytes);
  const [card, tokenizer] = ["card.json", "tokenizer.json"].map((name) =>
    JSON.parse(strFromU8(files[name])),
  );
  // The ZIP's end record points to its directory, whose first entry points to the network's end.
  const view = new DataView(bytes.buffer);
  const directory = view.getUint32(bytes.length - 6, true);
  const network = bytes.subarray(0, view.getUint32(directory + 42, true));
  // Browsers offer hashing only on HTTPS and localhost.
  if (crypto.subtle && (await sha256(network)) !== card.checksums.network) {
    throw new Error("The network does not match its checksum.");
  }
  return { network, card, tokenizer };
}

/** @param {Uint8Array<ArrayBuffer>} bytes */
async function sha256(bytes) {
  const digest = new Uint8Array(await crypto.subtle.digest("SHA-256", bytes));
  return Array.from(digest, (byte) => byte.toString(16).padStart(2, "0")).join("");
}
