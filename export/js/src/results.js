/** @import { Card, Result } from "./types.js" */

/**
 * Cuts ids into the fewest equal windows that fit `length`, and pads each with zeros.
 * @param {number[]} ids
 * @param {number} length
 */
export function windows(ids, length) {
  const count = Math.ceil(ids.length / length);
  const edge = (/** @type {number} */ place) => Math.floor((place * ids.length) / count);
  return Array.from({ length: count }, (_, place) => {
    const padded = new Int32Array(length);
    padded.set(ids.slice(edge(place), edge(place + 1)));
    return padded;
  });
}

/**
 * Averages the scores of a text's windows, and applies the decision rule.
 * @param {Card} card
 * @param {ArrayLike<number>[]} windowScores
 * @param {{truncated: boolean, unfamiliar: boolean}} reading
 * @returns {Result}
 */
export function result(card, windowScores, { truncated, unfamiliar }) {
  const count = windowScores.length;
  const scored = card.labels.map((label, index) => {
    const total = windowScores.reduce((sum, scores) => sum + scores[index], 0);
    return { label, score: count && Math.fround(total / count) };
  });
  const ranked = count && !unfamiliar ? [...scored].sort((a, b) => b.score - a.score) : [];
  const given = card.single_label
    ? ranked.slice(0, 1)
    : ranked.filter(({ label, score }) => score >= Math.fround(card.thresholds[label]));
  return {
    predicted: given.map(({ label }) => label).join(","),
    ...Object.fromEntries(scored.map(({ label, score }) => [`score_${label}`, score])),
    text_status: unfamiliar ? "unfamiliar" : truncated ? "truncated" : count ? "ok" : "empty",
  };
}
