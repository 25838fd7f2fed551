// Corrects the answer on the page: to another intent, to other slots, or to no intent.

import { markedUp } from "../markup.js";
import { spokenSlots } from "./answer.js";
import { shown } from "./asking.js";
import { changeLayer, current, droppedNote, onChange } from "./current.js";
import { element, NO_INTENT, promptOption } from "./dom.js";
import { Marker } from "./marker.js";
import { startLesson } from "./teaching.js";

// No intent can have these names, since names have no spaces at their ends.
const [NONE, NEW] = [" none", " new"];

const marker = new Marker(element("correction-marker"));

function openForm() {
  const { text, intents, commands } = shown;
  const options = current.classifier.intents.toSorted().map((name) => new Option(name, name));
  if (intents.length > 1) {
    options.unshift(new Option(`${intents.join(" + ")}, with other slots`, intents.join("\n")));
  }
  const special = [new Option(NO_INTENT, NONE), new Option("A new intent", NEW)];
  element("meaning").replaceChildren(promptOption("Choose…"), ...special, ...options);
  marker.show([{ text, slots: slotsApart(commands) }]);
  showForm(true);
  element("meaning").focus();
}

/** Return the commands' slots in the order spoken. One that two commands share comes once. */
function slotsApart(commands) {
  const slots = [];
  const all = commands.flatMap(spokenSlots).sort((a, b) => a.start - b.start);
  for (const { name, start, end } of all) {
    if (!(start < slots.at(-1)?.end)) slots.push({ name, start, end, value: null });
  }
  return slots;
}

function showForm(isOpen) {
  element("correction").hidden = !isOpen;
  element("wrong").hidden = isOpen || !current.canLearn;
  showChoice();
}

function closeForm() {
  showForm(false);
  element("wrong").focus();
}

function showChoice() {
  const choice = element("meaning").value;
  element("correction-slots").hidden = choice === NONE;
  element("correct").textContent = choice === NEW ? "Start its lesson" : "Save the correction";
}

function correct(event) {
  event.preventDefault();
  marker.finish();
  const choice = element("meaning").value;
  const sentence = markedUp(marker.sentences[0]);
  if (choice === NEW) {
    showForm(false);
    startLesson(sentence);
    return;
  }
  changeLayer("ask-message", "It was not corrected", async (classifier) => {
    const { dropped } = await classifier.correct(
      sentence,
      choice === NONE ? null : choice.split("\n"),
    );
    closeForm();
    return `Corrected and saved. ${droppedNote(dropped)}`.trim();
  });
}

onChange("bundle", () => showForm(false));
element("text").addEventListener("input", () => showForm(false));
element("wrong").addEventListener("click", openForm);
element("keep").addEventListener("click", closeForm);
element("meaning").addEventListener("change", showChoice);
element("correction").addEventListener("submit", correct);
element("correction").addEventListener("keydown", ({ key }) => key === "Escape" && closeForm());
