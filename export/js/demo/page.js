import { load } from "emotion-keras";

import { byId, element, givenLabels, showError } from "./dom.js";
import { acceptFiles } from "./text-file.js";

const NOTES = {
  empty: "There is nothing to read yet.",
  truncated: "The text is very long, so only its start was read.",
  unfamiliar: "The text is not in this model's language, so it gets no label.",
};

/** Adds a label's bar to the page, and returns the function that moves it. */
function addBar(label, threshold) {
  const fill = element("span", { className: "fill" });
  const track = element("span", { className: "track" }, fill);
  if (threshold !== undefined) {
    track.appendChild(element("span", { className: "tick" })).style.left = `${100 * threshold}%`;
  }
  const figure = element("data");
  const row = byId("bars").appendChild(element("li", {}, element("span", {}, label), track, figure));

  return (result) => {
    const score = result[`score_${label}`];
    fill.style.width = `${100 * score}%`;
    figure.value = score;
    figure.textContent = score.toFixed(2);
    row.classList.toggle("given", givenLabels(result).includes(label));
  };
}

function showVerdict(result) {
  const chips = givenLabels(result).map((label) => element("span", { className: "chip" }, label));
  const note = NOTES[result.text_status] ?? (chips.length ? "" : "No label reaches its threshold.");
  byId("verdict").replaceChildren(...chips, element("span", { className: "hint" }, note));
}

function followTyping(model) {
  const { labels, thresholds, single_label } = model.card;
  const bars = labels.map((label) => addBar(label, single_label ? undefined : thresholds[label]));
  byId("legend").hidden = single_label;

  async function update() {
    const [result] = await model.predict(byId("text").value);
    bars.forEach((move) => move(result));
    showVerdict(result);
  }
  byId("text").addEventListener("input", update);
  return update();
}

function describe({ name, description, data }) {
  const sources = data.map((source) => `${source.name}: ${source.credit} (${source.terms})`);
  const title = [name, description].filter(Boolean).join(": ");
  byId("about").textContent = [title, ...sources].filter(Boolean).join("\n");
}

byId("verdict").textContent = "Loading the model…";
const loading = load("model.tflite");
acceptFiles(loading);
try {
  const model = await loading;
  describe(model.card);
  await followTyping(model);
} catch (error) {
  showError(byId("verdict"), error);
}
