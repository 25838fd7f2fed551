// Lets the visitor mark slots by picking words, with a finger, a mouse or the arrow keys.

import { button, labelled, make } from "./dom.js";

// A word keeps the marks inside it, as in "6:15", "don't" and "80%". Other signs stand alone.
const WORD = /[\p{L}\p{M}\p{N}]+(?:['’:.,-][\p{L}\p{M}\p{N}]+)*%?|[^\s\p{L}\p{M}\p{N}]+/gu;

export class Marker {
  /** Each has a `text` and its `slots`, as `parse` in markup.js gives them. */
  sentences = [];
  #container;
  #onMark;
  // The words that are waiting for a slot's name: `{ row, start, end }`, or null.
  #picked = null;
  #name = make("input", {
    type: "text",
    placeholder: "slot name",
    autocapitalize: "off",
    spellcheck: false,
  });

  /** `onMark` is called with a sentence's row when its slots have changed. */
  constructor(container, onMark = () => {}) {
    this.#container = container;
    this.#onMark = onMark;
    this.#name.setAttribute("list", "slot-names");
    this.#name.addEventListener("keydown", (event) => {
      if (event.key !== "Enter" || event.isComposing) return;
      event.preventDefault(); // Enter would send the form around the marker.
      this.finish();
    });
    container.addEventListener("keydown", (event) => {
      if (event.key !== "Escape" || !this.#picked) return;
      event.stopPropagation();
      this.#pick(null, this.#picked);
    });
  }

  /** Show sentences to mark. One with an `error` in place of its text shows that. */
  show(sentences) {
    this.sentences = sentences;
    this.#picked = null;
    this.#name.value = "";
    this.#draw();
  }

  /** Mark the picked words, if a name has been typed for them. */
  finish() {
    const name = this.#name.value.trim();
    if (this.#picked && name) this.#mark(name);
  }

  #mark(name) {
    const { row, start, end } = this.#picked;
    const apart = this.sentences[row].slots.filter(
      (slot) => slot.end <= start || slot.start >= end,
    );
    this.#name.value = "";
    this.#setSlots({ row, start }, [...apart, { name, start, end, value: null }]);
  }

  #setSlots({ row, start }, slots) {
    this.sentences[row].slots = slots.toSorted((a, b) => a.start - b.start);
    this.#onMark(row);
    this.#pick(null, { row, start });
  }

  /** Pick a word, or stretch the pick to it. A word that is already picked drops the pick. */
  #pickWord(word) {
    const { row, start, end } = this.#picked?.row === word.row ? this.#picked : word;
    const stretched = { row, start: Math.min(start, word.start), end: Math.max(end, word.end) };
    this.#pick(this.#isPicked(word) ? null : stretched, word);
  }

  #isPicked({ row, start, end }) {
    return this.#picked?.row === row && this.#picked.start <= start && end <= this.#picked.end;
  }

  #pick(picked, focused) {
    this.#picked = picked;
    this.#draw();
    const line = this.#container.querySelector(`[data-row="${focused.row}"]`);
    focusWord(
      [...line.children].findLast((word) => word.dataset.start <= focused.start) ?? line.firstChild,
    );
  }

  #draw() {
    const rows = this.sentences.flatMap(({ text, error }, row) => {
      if (error) return [make("p", { className: "message failed" }, error)];
      if (!text.trim()) return [];
      return this.#picked?.row === row ? [this.#line(row), this.#naming()] : [this.#line(row)];
    });
    this.#container.replaceChildren(...rows);
  }

  /** Return a sentence as one button for each slot and for each other word. */
  #line(row) {
    const { text, slots } = this.sentences[row];
    const line = make("div", { className: "words", dir: "auto", role: "toolbar", ariaLabel: text });
    line.dataset.row = row;
    line.addEventListener("keydown", moveAlong);
    let at = 0;
    for (const slot of [...slots, null]) {
      for (const found of text.slice(at, slot?.start).matchAll(WORD)) {
        const start = at + found.index;
        line.append(this.#wordButton({ row, start, end: start + found[0].length }, found[0]));
      }
      if (slot) line.append(this.#slotButton(row, slot));
      at = slot?.end;
    }
    line.firstChild.tabIndex = 0;
    return line;
  }

  #wordButton(word, text) {
    const ariaPressed = String(this.#isPicked(word));
    const node = button({ tabIndex: -1, ariaPressed, onclick: () => this.#pickWord(word) }, text);
    node.dataset.start = word.start;
    return node;
  }

  #slotButton(row, slot) {
    const { text, slots } = this.sentences[row];
    const words = text.slice(slot.start, slot.end);
    const ariaLabel = `Remove the slot ${slot.name} from “${words}”`;
    const onclick = () =>
      this.#setSlots(
        { row, start: slot.start },
        slots.filter((other) => other !== slot),
      );
    const node = button({ tabIndex: -1, ariaLabel, onclick }, labelled("mark", slot.name, words));
    node.dataset.start = slot.start;
    return node;
  }

  /** Return the controls that name the picked words. Names that are in use take one press. */
  #naming() {
    const { row, start, end } = this.#picked;
    const used = new Set(this.sentences.flatMap(({ slots = [] }) => slots.map(({ name }) => name)));
    const question = `Mark “${this.sentences[row].text.slice(start, end)}” as`;
    this.#name.ariaLabel = question;
    const onclick = () => (this.#name.value.trim() ? this.finish() : this.#name.focus());
    return make(
      "div",
      { className: "naming" },
      make("span", {}, question),
      ...[...used].map((name) =>
        button({ className: "slot", onclick: () => this.#mark(name) }, name),
      ),
      make("div", {}, this.#name, button({ onclick }, "Mark")),
    );
  }
}

/** A sentence is one stop for the Tab key, and the arrow keys move along its words. */
function moveAlong(event) {
  const { target, currentTarget: line } = event;
  const neighbours = [target.previousSibling, target.nextSibling];
  if (getComputedStyle(line).direction === "rtl") neighbours.reverse();
  const [ArrowLeft, ArrowRight] = neighbours;
  const word = { ArrowLeft, ArrowRight, Home: line.firstChild, End: line.lastChild }[event.key];
  if (!word) return;
  event.preventDefault();
  focusWord(word);
}

function focusWord(word) {
  for (const other of word.parentNode.children) other.tabIndex = other === word ? 0 : -1;
  word.focus();
}
