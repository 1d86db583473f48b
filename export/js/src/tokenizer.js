/**
 * @typedef {[pattern: string, replacement: string]} Rewrite
 *
 * @typedef {object} Rules
 * @property {Record<string, string>} characters
 * @property {Rewrite[]} cased
 * @property {Rewrite[]} lowered
 * @property {Rewrite[]} respelling
 * @property {number} max_characters
 * @property {number} max_ids
 * @property {number} max_pieces
 * @property {number} min_piece_length
 * @property {number} max_piece_length
 *
 * @typedef {{weights: Record<string, number>, unknown: [string, number][], limit: number}} Language
 *
 * @typedef {object} TokenizerJson
 * @property {Rules} rules
 * @property {string[]} words
 * @property {Record<string, number[]>} aliases
 * @property {Language} [language]
 */

const UNKNOWN_ID = 1;

/** Turns raw text into ids, by the steps in docs/tokens.md. Every length counts code points. */
export class Tokenizer {
  #rules;
  #cased;
  #lowered;
  #respell;
  #weights;
  #unknownWeights;
  #limit;
  /** @type {Map<string, number[]>} */
  #table = new Map();

  /** @param {TokenizerJson} json */
  constructor({ rules, words, aliases, language = { weights: {}, unknown: [], limit: 0 } }) {
    this.#rules = rules;
    this.#cased = rewriter(rules.cased);
    this.#lowered = rewriter(rules.lowered);
    this.#respell = rewriter(rules.respelling);
    this.#weights = new Map(Object.entries(language.weights));
    this.#unknownWeights = language.unknown.map(([pattern, weight]) => ({
      pattern: new RegExp(`^${pattern}`, "u"),
      weight,
    }));
    this.#limit = language.limit;
    words.forEach((word, id) => this.#table.set(word, [id]));
    for (const [token, ids] of Object.entries(aliases)) this.#table.set(token, ids);
  }

  /**
   * Returns a text's ids, whether it was cut short at a size cap, and whether its language is another.
   * @param {string} text
   */
  encode(text) {
    const { max_characters, max_ids } = this.#rules;
    const start = firstCodePoints(text, max_characters);
    const tokens = this.#split(start);
    const ids = tokens.flatMap((token) => this.#table.get(token) ?? this.#pieces(token));
    return {
      ids: ids.slice(0, max_ids),
      truncated: start.length < text.length || ids.length > max_ids,
      unfamiliar: tokens.reduce((sum, token) => sum + this.#weigh(token), 0) > this.#limit,
    };
  }

  /** @param {string} token */
  #weigh(token) {
    if (this.#table.has(token)) return this.#weights.get(token) ?? 0;
    const matched = this.#unknownWeights.filter(({ pattern }) => pattern.test(token));
    return matched.reduce((sum, { weight }) => sum + weight, 0);
  }

  /** @param {string} text */
  #split(text) {
    const folded = text
      .replace(/\p{Surrogate}/gu, "\ufffd")
      .replace(/\P{ASCII}/gu, (character) => this.#rules.characters[character] ?? character);
    const lowered = this.#cased(folded).replace(/[A-Z]+/g, (capitals) => capitals.toLowerCase());
    return this.#lowered(lowered).split(" ").filter(Boolean);
  }

  /**
   * Respells an unknown token, then takes its longest known start, then that of the rest, and so on.
   * @param {string} token
   */
  #pieces(token) {
    const { max_pieces, min_piece_length, max_piece_length } = this.#rules;
    const rest = [...this.#respell(token)];
    if (!rest.length) return [];
    const shortest = Math.min(min_piece_length, rest.length);
    const ids = [];
    for (let count = 0; count < max_pieces; count++) {
      let length = Math.min(rest.length, max_piece_length);
      const piece = () => this.#table.get(rest.slice(0, length).join("")) ?? [];
      while (length >= shortest && !piece().length) length--;
      if (length < shortest) break;
      ids.push(...piece());
      rest.splice(0, length);
    }
    return ids.length ? ids : [UNKNOWN_ID];
  }
}

/**
 * Returns a function that applies each rewrite, in order, wherever it matches.
 * @param {Rewrite[]} rewrites
 * @returns {(text: string) => string}
 */
function rewriter(rewrites) {
  const steps = rewrites.map(([pattern, replacement]) => ({
    pattern: new RegExp(pattern, "gu"),
    template: replacement
      .replaceAll("$", "$$$$")
      .replace(/\\([0-9])/g, (_, group) => (group === "0" ? "$&" : `$0${group}`)),
  }));
  return (text) => steps.reduce((result, step) => result.replace(step.pattern, step.template), text);
}

/**
 * @param {string} text
 * @param {number} count
 */
function firstCodePoints(text, count) {
  // No code point takes more than two UTF-16 units.
  return text.length <= count ? text : [...text.slice(0, 2 * count)].slice(0, count).join("");
}
