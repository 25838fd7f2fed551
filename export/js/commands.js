// From the model's `commands` and `slots` tables to the commands of an answer.

import { typedValue } from "./values.js";

/**
 * @param values The list in values.json.
 * @param words Gives each token its word, whose `start` and `end` are places in `text`.
 */
export function readCommands(outputs, { intents, slots }, values, text, words) {
  const commands = rows(outputs.commands).map(([column, first, after]) => ({
    intent: intents[column],
    score: outputs.scores.data[column],
    start: words[first].start,
    end: words[after - 1].end,
    slots: [],
  }));
  for (const [command, slot, first, after, listed] of rows(outputs.slots)) {
    const { name, type } = slots[slot];
    const [{ start }, { end }] = [words[first], words[after - 1]];
    const said = text.slice(start, end);
    const meaning = listed ? values[listed - 1] : said;
    const value = type === "text" ? meaning : typedValue(type, meaning);
    commands[command].slots.push({ name, text: said, value, start, end });
  }
  return commands;
}

/** Returns a table's rows, without the rows of zeros that pad it. */
function rows({ data, dims }) {
  const width = dims.at(-1);
  const found = [];
  for (let at = 0; at < data.length; at += width) {
    const row = Array.from(data.subarray(at, at + width), Number);
    if (!row.some(Boolean)) break;
    found.push(row);
  }
  return found;
}
