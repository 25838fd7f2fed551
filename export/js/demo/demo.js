// A page that answers as you type, from the bundle beside it or from one on your disk.

import * as ort from "../node_modules/onnxruntime-web/dist/ort.wasm.min.mjs";
import { load } from "../web.js";

const SHOWN_INTENTS = 8;
const MANIFEST = "manifest.json";
const HINT = 'Open a folder that "edge-cll export" wrote.';
const REASONS = { negated: "negated", mentioned: "mentioned, and not asked for," };

const element = (id) => document.getElementById(id);

// Null unless a bundle is loaded, so that the page never answers from one that it does not name.
let classifier = null;
// The slider cannot hold this, since it rounds to its step and a bundle's threshold may lie between.
let threshold = 0;
// The files of the folder that was opened last, by their paths.
let chosenFiles = new Map();

// Loading a bundle

/** Load a bundle from a URL or a function that reads its files, and show `name` for it. */
async function loadBundle(name, source) {
  unloadBundle(`Loading “${name}”…`);
  element("folder").disabled = true;
  element("bundles").disabled = true;
  try {
    classifier = await load(source, ort);
  } catch (error) {
    showStatus(`The bundle “${name}” did not load: ${error.message}. ${HINT}`, { failed: true });
    return;
  } finally {
    element("folder").disabled = false;
    element("bundles").disabled = false;
  }
  const count = classifier.intents.length;
  showStatus(`${count} ${count === 1 ? "intent" : "intents"} in the bundle “${name}”.`);
  element("text").disabled = false;
  element("threshold").disabled = false;
  element("text").focus();
  await setThreshold(classifier.threshold);
}

/** Stop answering, take the last answer away, and say why. */
function unloadBundle(reason, options) {
  classifier?.close();
  classifier = null;
  for (const id of ["text", "threshold", "reset"]) element(id).disabled = true;
  element("threshold-value").textContent = "";
  clearAnswer();
  showStatus(reason, options);
}

/** Load the one bundle among a folder's files, or let the visitor choose among several. */
function openFolder(files) {
  chosenFiles = new Map(files.map((file) => [file.webkitRelativePath, file]));
  const bundles = files
    .filter((file) => file.name === MANIFEST)
    .map((file) => file.webkitRelativePath.slice(0, -`/${MANIFEST}`.length))
    .sort();
  element("chooser").hidden = bundles.length < 2;
  if (files.length === 0) {
    unloadBundle(`The folder is empty. ${HINT}`, { failed: true });
    return;
  }
  const [folder] = files[0].webkitRelativePath.split("/");
  if (bundles.length === 0) {
    unloadBundle(`The folder “${folder}” has no ${MANIFEST}. ${HINT}`, { failed: true });
  } else if (bundles.length === 1) {
    loadChosenBundle(bundles[0]);
  } else {
    const prompt = new Option("Choose one…", "", true, true);
    prompt.disabled = true;
    element("bundles").replaceChildren(prompt, ...bundles.map((path) => new Option(path, path)));
    unloadBundle(`The folder “${folder}” holds ${bundles.length} bundles. Choose one.`);
  }
}

/** Load the bundle at `path` in the opened folder, from its own files alone. */
function loadChosenBundle(path) {
  return loadBundle(path, async (name) => {
    const file = chosenFiles.get(`${path}/${name}`);
    if (!file) throw new Error(`it has no ${name}`);
    return file.arrayBuffer();
  });
}

function showStatus(message, { failed = false } = {}) {
  element("status").textContent = message;
  element("status").classList.toggle("failed", failed);
  element("notice").textContent = "";
}

// Answering

function setThreshold(value) {
  threshold = value;
  element("threshold").value = value;
  element("threshold-value").textContent = value;
  element("reset").disabled = value === classifier.threshold;
  element("reset").title = `Back to the bundle's threshold, ${classifier.threshold}`;
  element("ranking").style.setProperty("--threshold", value);
  return updateAnswer();
}

async function updateAnswer() {
  const text = element("text").value;
  element("notice").textContent = "";
  if (!text.trim()) {
    clearAnswer();
    return;
  }
  let prediction;
  try {
    prediction = await classifier.predict(text, { threshold });
  } catch (error) {
    clearAnswer();
    element("notice").textContent = `There is no answer: ${error.message}.`;
    return;
  }
  const names = prediction.intents.join(" + ") || "No intent";
  element("answer").replaceChildren(...withBreaks(names));
  element("marked").replaceChildren(...markedText(prediction));
  element("commands").replaceChildren(...prediction.commands.map(commandRow));
  element("notes").replaceChildren(...notesOn(prediction).map((note) => make("li", note)));
  const ranking = prediction.ranking.slice(0, SHOWN_INTENTS);
  element("ranking").replaceChildren(...ranking.map((entry) => rankingRow(entry, prediction)));
}

function clearAnswer() {
  for (const id of ["answer", "marked", "commands", "notes", "ranking"]) {
    element(id).replaceChildren();
  }
}

/** Return nodes for the text, with each command underlined and each slot marked. */
function markedText({ text, commands }) {
  if (commands.length === 0) return [];
  // Commands can share their words, so each stretch is underlined once, with all their numbers.
  const stretches = [];
  for (const [index, { start, end, slots }] of commands.entries()) {
    if (!(start < stretches.at(-1)?.end)) stretches.push({ start, end, slots: [], numbers: [] });
    const stretch = stretches.at(-1);
    stretch.end = Math.max(stretch.end, end);
    stretch.slots.push(...slots);
    stretch.numbers.push(index + 1);
  }
  return withSpans(text, { start: 0, end: text.length }, stretches, (stretch) => {
    const slots = stretch.slots.sort((a, b) => a.start - b.start);
    const nodes = withSpans(text, stretch, slots, (slot) => labelled("mark", slot.name, slot.text));
    return labelled("span", stretch.numbers.join(", "), ...nodes);
  });
}

/** Return the text from `start` to `end`, with the node from `draw` in place of each span. */
function withSpans(text, { start, end }, spans, draw) {
  const nodes = [];
  let at = start;
  for (const span of spans) {
    if (span.start < at) continue;
    nodes.push(text.slice(at, span.start), draw(span));
    at = span.end;
  }
  return [...nodes, text.slice(at, end)];
}

/** The style sheet draws the label, so that copying the text leaves it out. */
function labelled(tag, label, ...children) {
  const node = make(tag, ...children);
  node.dataset.label = label;
  return node;
}

function commandRow({ intent, slots }) {
  const pairs = slots.flatMap((slot) => [make("dt", slot.name), make("dd", ...slotValue(slot))]);
  return make("li", make("bdi", ...withBreaks(intent)), make("dl", ...pairs));
}

/** Return nodes for a slot's value, and for its words where those differ. */
function slotValue({ text, value }) {
  const said = make("q", make("bdi", text));
  if (value === null) return [said, " ", make("small", "which this page cannot read as a value")];
  const shown = make("bdi", String(value));
  return String(value) === text ? [shown] : [shown, " ", make("small", "from ", said)];
}

/** Return the sentences that explain an answer, such as why an intent was not chosen. */
function notesOn(prediction) {
  const notes = prediction.withheld.map(({ intent, reason, start, end }) => {
    return `${intent} is withheld: it is ${REASONS[reason]} in “${prediction.text.slice(start, end)}”.`;
  });
  if (prediction.confidence < threshold) notes.push("No score reaches the threshold.");
  if (prediction.truncated) notes.push("The text is long, so only its start was read.");
  return notes;
}

/** Return a new element. A string among its children stays text, and is never read as HTML. */
function make(tag, ...children) {
  const node = document.createElement(tag);
  node.append(...children);
  return node;
}

function rankingRow({ intent, score }, prediction) {
  const row = element("row").content.firstElementChild.cloneNode(true);
  row.classList.toggle("chosen", prediction.intents.includes(intent));
  row.style.setProperty("--score", score);
  row.querySelector("bdi").append(...withBreaks(intent));
  row.querySelector("span").textContent = score.toFixed(2);
  return row;
}

/** Return nodes for a name that let a narrow screen break it between its words. */
function withBreaks(name) {
  return name.split(/(?<=[_./])/).flatMap((part) => [part, document.createElement("wbr")]);
}

element("text").addEventListener("input", updateAnswer);
element("threshold").addEventListener("input", ({ target }) => setThreshold(target.valueAsNumber));
element("reset").addEventListener("click", () => setThreshold(classifier.threshold));
element("bundles").addEventListener("change", ({ target }) => loadChosenBundle(target.value));
element("folder").addEventListener("change", ({ target }) => {
  const files = [...target.files];
  // Otherwise choosing the same folder after a new export would count as no change.
  target.value = "";
  openFolder(files);
});
// A browser may report an empty folder just as it reports a dialog that was closed.
element("folder").addEventListener("cancel", () => {
  element("notice").textContent = "Nothing was opened: the folder was empty, or none was chosen.";
});

loadBundle("demo/bundle", "bundle/");
