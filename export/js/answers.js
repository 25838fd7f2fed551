// From a text to its answer, through a fit. models.js says what a fit is.

import { readCommands } from "./commands.js";

const REASONS = [null, "negated", "mentioned"];

/**
 * Returns a `Prediction` for a text that has been cut into `ids` and `words`.
 * @param meanings As `readCommands` takes them.
 */
export async function answer(fit, meanings, { text, ids, words, truncated, threshold, only }) {
  const allowed = allowedColumns(fit.intents, only);
  const outputs = await fit.run(ids, threshold, allowed);
  const [score, chosen] = [outputs.scores.data, outputs.selected.data];
  const order = [...allowed.keys()]
    .filter((at) => allowed[at])
    .sort((a, b) => chosen[b] - chosen[a] || score[b] - score[a]);
  const ranking = order.map((at) => ({ intent: fit.intents[at], score: score[at] }));
  const intents = order.filter((at) => chosen[at]).map((at) => fit.intents[at]);
  const confidence = ranking[0]?.score ?? 0;
  // An older bundle lacks these outputs.
  const withheld = outputs.withheld ? readWithheld(outputs.withheld.data, fit.intents, words) : [];
  const overWholeText = (ranked) => ({ ...ranked, start: 0, end: text.length, slots: [] });
  const commands = outputs.commands
    ? readCommands(outputs, fit, meanings, text, words)
    : ranking.slice(0, intents.length).map(overWholeText);
  const intent = intents[0] ?? null;
  return { text, intents, intent, confidence, ranking, commands, withheld, truncated };
}

function allowedColumns(intents, only) {
  if (!only) return new Uint8Array(intents.length).fill(1);
  const wanted = new Set(only);
  const allowed = Uint8Array.from(intents, (name) => wanted.delete(name));
  for (const name of wanted) throw new RangeError(`there is no intent ${JSON.stringify(name)}`);
  return allowed;
}

function readWithheld(rows, intents, words) {
  const found = [...intents.keys()]
    .filter((at) => rows[3 * at])
    .map((at) => {
      const [reason, first, after] = Array.from(rows.subarray(3 * at, 3 * at + 3), Number);
      const [{ start }, { end }] = [words[first], words[after - 1]];
      return { intent: intents[at], reason: REASONS[reason], start, end };
    });
  return found.sort((a, b) => a.start - b.start);
}
