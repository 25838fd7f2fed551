// Draws an answer: its commands and slots, what was withheld, and the scores.

import { element, labelled, make, nameNode, NO_INTENT, withSlots, withSpans } from "./dom.js";

const SHOWN_INTENTS = 5;
const REASONS = { negated: "negated", mentioned: "mentioned, and not asked for," };

/** Show a prediction that was made at `threshold`. Without one, take the last answer away. */
export function showAnswer(prediction, threshold) {
  element("result").hidden = !prediction;
  if (!prediction) {
    for (const id of ["answer", "marked", "commands", "notes", "ranking"]) {
      element(id).replaceChildren();
    }
    return;
  }
  const { commands, intents } = prediction;
  const spoken = new Set([...commands.map(({ intent }) => intent), ...intents]);
  element("answer").replaceChildren(nameNode([...spoken].join(" + ") || NO_INTENT));
  element("marked").replaceChildren(...markedText(prediction));
  element("commands").replaceChildren(...commands.map(commandRow));
  // One command without slots would only repeat the answer.
  element("commands").hidden = commands.length === 1 && commands[0].slots.length === 0;
  element("notes").replaceChildren(...notesOn(prediction, threshold));
  const ranking = prediction.ranking.slice(0, SHOWN_INTENTS);
  element("ranking").replaceChildren(...ranking.map((entry) => rankingRow(entry, prediction)));
}

/** Return a command's slots without the fixed ones, which have no words to mark. */
export function spokenSlots({ slots }) {
  return slots.filter(({ text }) => text);
}

/** Return nodes for the text, with each command underlined and each slot marked. */
function markedText({ text, commands }) {
  if (commands.length === 0) return [];
  // Commands can share their words, so each stretch is underlined once, with all their numbers.
  const stretches = [];
  for (const [index, command] of commands.entries()) {
    const { start, end } = command;
    if (!(start < stretches.at(-1)?.end)) stretches.push({ start, end, slots: [], numbers: [] });
    const stretch = stretches.at(-1);
    stretch.end = Math.max(stretch.end, end);
    stretch.slots.push(...spokenSlots(command));
    stretch.numbers.push(index + 1);
  }
  return withSpans(text, { start: 0, end: text.length }, stretches, (stretch) => {
    return labelled("span", stretch.numbers.join(", "), ...withSlots(text, stretch.slots, stretch));
  });
}

function commandRow({ intent, slots }) {
  const pairs = slots.flatMap((slot) => [
    make("dt", {}, slot.name),
    make("dd", {}, ...slotValue(slot)),
  ]);
  return make("li", {}, nameNode(intent), make("dl", {}, ...pairs));
}

/** Return nodes for a slot's value, and for its words where those differ. */
function slotValue({ text, value }) {
  const said = make("q", {}, make("bdi", {}, text));
  if (value === null)
    return [said, " ", make("small", {}, "which this page cannot read as a value")];
  const shown = make("bdi", {}, String(value));
  if (!text || String(value) === text) return [shown];
  return [shown, " ", make("small", {}, "from ", said)];
}

/** Return the rows that explain an answer, such as why an intent was not chosen. */
function notesOn({ text, withheld, confidence, truncated }, threshold) {
  const notes = withheld.map(({ intent, reason, start, end }) => {
    const note = `${intent} is withheld: it is ${REASONS[reason]} in “${text.slice(start, end)}”.`;
    return make("li", { className: "warning" }, note);
  });
  if (confidence < threshold) notes.push(make("li", {}, "No score reaches the threshold."));
  if (truncated) notes.push(make("li", {}, "The text is long, so only its start was read."));
  return notes;
}

function rankingRow({ intent, score }, prediction) {
  const bar = make("div", { className: "bar" });
  const row = make("li", {}, nameNode(intent), bar, make("span", {}, score.toFixed(2)));
  row.classList.toggle("chosen", prediction.intents.includes(intent));
  row.style.setProperty("--score", score);
  return row;
}
