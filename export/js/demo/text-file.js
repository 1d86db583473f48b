import { byId, element, givenLabels, showError } from "./dom.js";

const MAX_MEGABYTES = 20;
const MAX_LINES = 200_000;
const ROWS_SHOWN = 100;
const CHARACTERS_SHOWN = 500;
const MILLISECONDS_BETWEEN_PAINTS = 50;
const TABLE_NAME = /\.(csv|tsv|jsonl?|ndjson|parquet|xlsx?|ods)$/i;
// What a spreadsheet would run, unless an apostrophe comes first. A mention alone is harmless.
const FORMULA = /^\s*([=+-]|@[^(|]*[(|])/;
const USE_THE_COMMAND = "Score it with `emotion-keras predict -i`.";

let newestFile;

/** Scores each file that is chosen or dropped, once the model has loaded. */
export function acceptFiles(loadingModel) {
  async function accept(files) {
    if (!files.length) return;
    const file = (newestFile = files[0]);
    byId("file-results").hidden = true;
    try {
      if (files.length > 1) throw new Error("Drop one file at a time.");
      await scoreFile(file, await readLines(file), await loadingModel);
    } catch (error) {
      showError(byId("file-status"), error);
    }
  }

  byId("file").addEventListener("change", ({ target }) => {
    accept([...target.files]);
    target.value = ""; // Lets the same file be chosen again after it is edited.
  });
  for (const type of ["dragover", "dragleave", "drop"]) {
    document.addEventListener(type, (event) => {
      if (!event.dataTransfer.types.includes("Files")) return;
      event.preventDefault();
      document.body.classList.toggle("dragging", type === "dragover");
      if (type === "drop") accept(event.dataTransfer.files);
    });
  }
}

async function readLines(file) {
  if (TABLE_NAME.test(file.name)) {
    throw new Error(`${file.name} is a table, not one text a line. ${USE_THE_COMMAND}`);
  }
  if (file.size > MAX_MEGABYTES * 1e6) {
    throw new Error(`${file.name} is over ${MAX_MEGABYTES} MB. ${USE_THE_COMMAND}`);
  }
  const content = decode(await file.arrayBuffer());
  // UTF-16 can be valid UTF-8, but it is full of NULs.
  if (content === null || content.includes("\0")) {
    throw new Error(`${file.name} is not UTF-8 text. Save it as UTF-8 and try again.`);
  }
  if (!content.trim()) throw new Error(`${file.name} holds no text.`);
  const lines = content.replace(/(\r\n|\r|\n)$/, "").split(/\r\n|\r|\n/, MAX_LINES + 1);
  if (lines.length > MAX_LINES) {
    throw new Error(`${file.name} has over ${MAX_LINES.toLocaleString()} lines. ${USE_THE_COMMAND}`);
  }
  return lines;
}

function decode(bytes) {
  try {
    return new TextDecoder("utf-8", { fatal: true }).decode(bytes);
  } catch {
    return null;
  }
}

async function scoreFile(file, lines, model) {
  const rows = [];
  let painted = performance.now();
  for (const text of lines) {
    if (file !== newestFile) return;
    const [result] = await model.predict(text);
    rows.push({ text, ...result });
    if (performance.now() - painted > MILLISECONDS_BETWEEN_PAINTS) {
      byId("file-status").replaceChildren(
        element("progress", { max: lines.length, value: rows.length, ariaLabel: "Scoring" }),
      );
      await nextTask();
      painted = performance.now();
    }
  }
  if (file === newestFile) showRows(file.name, rows, model.card.labels);
}

/** Lets the page paint and take input. Unlike a timer, this is not slowed in a background tab. */
function nextTask() {
  const { port1, port2 } = new MessageChannel();
  port2.postMessage(null);
  return new Promise((resolve) => (port1.onmessage = resolve));
}

function showRows(name, rows, labels) {
  const read = rows.filter((row) => row.text_status !== "empty");
  const counts = new Map(labels.map((label) => [label, 0]));
  for (const label of read.flatMap(givenLabels)) counts.set(label, counts.get(label) + 1);
  const shares = [...counts]
    .filter(([, count]) => count)
    .sort(([, a], [, b]) => b - a)
    .map(([label, count]) => `${label} ${((100 * count) / read.length).toFixed(1)}%`);

  byId("file-name").textContent = name;
  byId("shares").replaceChildren(...shares.map((text) => element("li", { className: "chip" }, text)));
  byId("rows").replaceChildren(...rows.slice(0, ROWS_SHOWN).map(tableRow));
  byId("shown").textContent =
    rows.length > ROWS_SHOWN ? `The first ${ROWS_SHOWN} lines. The CSV file has them all.` : "";

  const link = byId("download");
  URL.revokeObjectURL(link.href);
  link.href = URL.createObjectURL(asCsv(rows));
  link.download = `${name.replace(/\.txt$/i, "")}-scored.csv`;
  byId("file-status").textContent =
    `Scored ${read.length.toLocaleString()} ${read.length === 1 ? "text" : "texts"}.`;
  byId("file-results").hidden = false;
}

function tableRow(row) {
  const text = row.text.slice(0, CHARACTERS_SHOWN) + (row.text.length > CHARACTERS_SHOWN ? "…" : "");
  const status = row.text_status === "ok" ? "" : ` (${row.text_status})`;
  return element(
    "tr",
    {},
    element("td", { dir: "auto" }, text),
    element("td", {}, givenLabels(row).join(", "), status),
  );
}

function asCsv(rows) {
  const lines = [Object.keys(rows[0]), ...rows.map(Object.values)];
  // The byte order mark tells Excel that the file is UTF-8.
  return new Blob(["\ufeff", ...lines.map((cells) => `${cells.map(csvCell).join(",")}\r\n`)], {
    type: "text/csv",
  });
}

function csvCell(value) {
  if (typeof value === "number") return value.toFixed(6);
  return `"${(FORMULA.test(value) ? `'${value}` : value).replaceAll('"', '""')}"`;
}
