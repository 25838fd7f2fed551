// Reads each of `files` as a layer's lines and writes it back, and spells each of `names` as words.
import { json } from "node:stream/consumers";

import { readLines, writeLines } from "./js/lines.js";
import { nameWords } from "./js/sentences.js";

const { files = [], names = [] } = await json(process.stdin);
console.log(JSON.stringify([...files.map(readBack), ...names.map(nameWords)]));

function readBack(file) {
  try {
    const examples = readLines(file).map(({ example }) => example);
    return { examples: examples.map(inCodePoints), written: writeLines(examples) };
  } catch (error) {
    return { error: error.message };
  }
}

function inCodePoints({ text, slots }) {
  const place = (at) => [...text.slice(0, at)].length;
  return [
    text,
    slots.map(({ name, start, end, value }) => [name, place(start), place(end), value]),
  ];
}
