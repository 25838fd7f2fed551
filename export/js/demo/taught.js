// Lists what the layer holds, and lets the visitor forget, move, download and load it.

import { readLines } from "../lines.js";
import { markedUp } from "../markup.js";
import { announce, changeLayer, current, lessonSummary, onChange } from "./current.js";
import {
  button,
  counted,
  element,
  make,
  nameNode,
  NO_INTENT,
  promptOption,
  saveAs,
  tell,
  tellFailure,
  whileBusy,
  withSlots,
} from "./dom.js";

const FILE_NAME = "taught.jsonl";

// The JSON lines that the list was drawn from.
let listed = "";

async function showTaught() {
  const { classifier, canLearn } = current;
  element("taught").hidden = !canLearn;
  const lines = canLearn ? await classifier.examples() : "";
  if (classifier !== current.classifier) return;
  listed = lines;
  const examples = readLines(lines).map(({ example }) => example);
  const missing = classifier?.missing ?? [];
  element("missing").hidden = missing.length === 0;
  element("missing-names").textContent = `Missing from this bundle: ${missing.join(", ")}.`;
  element("count").textContent = examples.length ? counted(examples.length, "sentence") : "";
  element("nothing").hidden = examples.length > 0;
  element("download").disabled = element("forget-all").disabled = examples.length === 0;
  element("groups").replaceChildren(...[...byIntent(examples)].map(group));

  const slots = [current.manifest?.slots ?? [], ...examples.map((example) => example.slots)];
  const names = new Set(slots.flat().map(({ name }) => name));
  element("slot-names").replaceChildren(...[...names].map((value) => make("option", { value })));
}

/** Return each intent's examples, with the intent that was taught last first. Null is no intent. */
function byIntent(examples) {
  const groups = new Map();
  for (const example of examples.toReversed()) {
    for (const intent of example.intents.length ? example.intents : [null]) {
      groups.set(intent, [example, ...(groups.get(intent) ?? [])]);
    }
  }
  return groups;
}

function group([intent, examples]) {
  const isMissing = current.classifier.missing.includes(intent);
  const title = make("h3", {}, nameNode(intent ?? NO_INTENT));
  if (intent !== null && !current.manifest.intents.includes(intent)) {
    title.append(" ", make("small", { className: "tag" }, isMissing ? "missing" : "new"));
  }
  const onclick = () => {
    if (!confirm(`Forget all that you taught for “${intent ?? NO_INTENT}”?`)) return;
    forget(intent === null ? examples.map(({ text }) => escaped(text)) : { intent });
  };
  const ariaLabel = `Forget all for ${intent ?? NO_INTENT}`;
  return make(
    "div",
    { className: "group" },
    make(
      "div",
      { className: "row" },
      title,
      button({ className: "quiet", ariaLabel, onclick }, "Forget"),
    ),
    ...(isMissing ? [moveForm(intent)] : []),
    make("ul", {}, ...examples.map(exampleRow)),
  );
}

function exampleRow({ text, slots, correction }) {
  const words = make("span", { dir: "auto" }, ...withSlots(text, slots));
  const tags = correction ? [make("small", { className: "tag" }, "correction")] : [];
  const ariaLabel = `Forget “${text}”`;
  const remove = button(
    { className: "quiet", ariaLabel, title: ariaLabel, onclick: () => forget(escaped(text)) },
    "×",
  );
  return make("li", { className: "row" }, words, ...tags, remove);
}

/** Return the note on an intent that the bundle has lost, with a way to move its sentences. */
function moveForm(intent) {
  const options = current.classifier.intents.toSorted().map((name) => new Option(name, name));
  const ariaLabel = `Where to move ${intent}`;
  const target = make(
    "select",
    { required: true, ariaLabel },
    promptOption("Choose an intent…"),
    ...options,
  );
  const onsubmit = (event) => {
    event.preventDefault();
    changeLayer("taught-message", "Nothing was moved", async (classifier) => {
      const count = await classifier.rename(intent, target.value);
      element("taught-title").focus({ preventScroll: true });
      return `Moved ${counted(count, "sentence")} to ${target.value}.`;
    });
  };
  const note = `This bundle no longer has ${intent}, so it is never the answer. Its sentences are kept.`;
  const controls = make("div", { className: "row" }, target, make("button", {}, "Move"));
  return make("form", { className: "warning", onsubmit }, make("p", {}, note), controls);
}

/** Return a text so written that its own brackets are not read as markup. */
function escaped(text) {
  return markedUp({ text, slots: [] });
}

function forget(what) {
  changeLayer("taught-message", "Nothing was forgotten", async (classifier) => {
    const count = await classifier.forget(what);
    element("taught-title").focus({ preventScroll: true }); // The pressed button is about to go.
    return `Forgot ${counted(count, "sentence")}.`;
  });
}

async function download() {
  saveAs(FILE_NAME, await current.classifier.examples());
  tell("taught-message", `To teach it to a store, run "edge-cll learn --from ${FILE_NAME}".`);
}

/** Show what another tab has taught meanwhile. */
async function catchUp() {
  if (current.canLearn && (await current.classifier.examples()) !== listed) await announce("layer");
}

/** Return a function that runs `work`, and reports it if the layer cannot be read. */
function reading(work) {
  const report = (error) => tellFailure("taught-message", "What you taught cannot be read", error);
  return () => whileBusy("groups", () => work().catch(report));
}

onChange("bundle", () => tell("taught-message", ""));
onChange("bundle", reading(showTaught));
onChange("layer", reading(showTaught));
addEventListener("focus", reading(catchUp));
element("download").addEventListener("click", reading(download));
element("forget-all").addEventListener("click", () => {
  if (confirm("Forget all that you taught this bundle?")) forget({ all: true });
});
element("upload").addEventListener("change", ({ target }) => {
  const [file] = target.files;
  target.value = ""; // Otherwise choosing the same file again would count as no change.
  if (!file) return;
  changeLayer("taught-message", `“${file.name}” was not loaded`, async (classifier) => {
    return lessonSummary(await classifier.learnFrom(await file.arrayBuffer()));
  });
});
