import * as ort from "../node_modules/onnxruntime-web/dist/ort.wasm.min.mjs";
import { load } from "../web.js";

const SHOWN = 8;
const element = (id) => document.getElementById(id);
const [text, threshold, folder] = ["text", "threshold", "folder"].map(element);
let classifier;

function say(message, failed = false) {
  element("status").textContent = message;
  element("status").classList.toggle("failed", failed);
}

async function use(bundle) {
  say("Loading the bundle…");
  folder.disabled = true;
  try {
    const earlier = classifier;
    classifier = await load(bundle, ort);
    await earlier?.close();
    const count = classifier.intents.length;
    say(`${count} intent${count === 1 ? "" : "s"}. What you type stays in this page.`);
    threshold.value = classifier.threshold;
    text.disabled = threshold.disabled = false;
    text.focus();
    await show();
  } catch (error) {
    say(`The bundle did not load (${error.message}). Open a folder from "edge-cll export".`, true);
  } finally {
    folder.disabled = false;
  }
}

async function show() {
  const answer = await classifier.predict(text.value, { threshold: threshold.valueAsNumber });
  const summary = answer.intents.join(" + ") || "No intent";
  const cut = answer.truncated ? " (only the start was read)" : "";
  element("answer").textContent = answer.text.trim() ? summary + cut : "";
  element("least").textContent = threshold.valueAsNumber.toFixed(2);
  const rows = answer.ranking.slice(0, SHOWN).map(({ intent, score }) => {
    const row = element("row").content.firstElementChild.cloneNode(true);
    const [name, bar, figure] = row.children;
    row.classList.toggle("chosen", answer.intents.includes(intent));
    name.textContent = intent;
    bar.value = score;
    figure.textContent = score.toFixed(2);
    return row;
  });
  element("ranking").replaceChildren(...rows);
}

async function readChosen(name) {
  const file = [...folder.files].find((each) => each.name === name);
  if (!file) throw new Error(`the folder has no ${name}`);
  return file.arrayBuffer();
}

text.addEventListener("input", show);
threshold.addEventListener("input", show);
folder.addEventListener("change", () => folder.files.length && use(readChosen));
use("bundle/");
