// From the model's `commands` and `slots` tables to the commands of an answer.

import { typedValue } from "./values.js";

/**
 * @param meanings The `values` in values.json, and the manifest's `fixed` slots.
 * @param words Gives each token its word, whose `start` and `end` are places in `text`.
 */
export function readCommands(outputs, { intents, slots }, meanings, text, words) {
  const [{ values, fixed }, commandRows] = [meanings, rows(outputs.commands)];
  const commands = commandRows.map(([column, first, after]) => ({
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
  commandRows.forEach(([, , , choice], at) => choice && addFixed(commands[at], fixed[choice - 1]));
  return commands;
}

/** Adds the fixed slots that no words fill. One named "NAME*" multiplies the slot NAME. */
function addFixed({ slots, end }, fixed) {
  const spoken = [...slots];
  for (const { name, value } of fixed) {
    for (const slot of spoken) {
      if (`${slot.name}*` === name && typeof slot.value === "number") {
        slot.value = Number((slot.value * value).toFixed(9));
      }
    }
    if (!name.endsWith("*") && spoken.every((slot) => slot.name !== name)) {
      const copy = Array.isArray(value) ? [...value] : value;
      slots.push({ name, text: "", value: copy, start: end, end });
    }
  }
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
