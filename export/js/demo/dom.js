// What all parts of the page draw with. A string always stays text, and is never read as HTML.

export const NO_INTENT = "No intent";

export function element(id) {
  return document.getElementById(id);
}

/** Return a new element with the given properties and children. */
export function make(tag, properties, ...children) {
  const node = Object.assign(document.createElement(tag), properties);
  node.append(...children);
  return node;
}

export function button(properties, ...children) {
  return make("button", { type: "button", ...properties }, ...children);
}

/** Return a first option for a list, which asks for a choice and is not one itself. */
export function promptOption(text) {
  return make("option", { value: "", defaultSelected: true, disabled: true }, text);
}

/** The style sheet draws the label, so that copying the text leaves it out. */
export function labelled(tag, label, ...children) {
  const node = make(tag, {}, ...children);
  node.dataset.label = label;
  return node;
}

/** Return a node for a name that lets a narrow screen break it between its words. */
export function nameNode(name) {
  return make("bdi", {}, ...name.split(/(?<=[_./])/).flatMap((part) => [part, make("wbr")]));
}

/** Return the text from `start` to `end`, with the node from `draw` in place of each span. */
export function withSpans(text, { start, end }, spans, draw) {
  const nodes = [];
  let at = start;
  for (const span of spans) {
    if (span.start < at) continue;
    nodes.push(text.slice(at, span.start), draw(span));
    at = span.end;
  }
  return [...nodes, text.slice(at, end)];
}

/** Return nodes for a text, or for a stretch of it, with each slot marked and named. */
export function withSlots(text, slots, stretch = { start: 0, end: text.length }) {
  const ordered = slots.toSorted((a, b) => a.start - b.start);
  const draw = ({ name, start, end }) => labelled("mark", name, text.slice(start, end));
  return withSpans(text, stretch, ordered, draw);
}

/** Put a message in the element `id`. An empty one takes the last one away. */
export function tell(id, message, { failed = false } = {}) {
  element(id).textContent = message;
  element(id).classList.toggle("failed", failed);
}

/** Tell in the element `id` what did not happen, and the error that stopped it. */
export function tellFailure(id, outcome, error) {
  tell(id, `${outcome}: ${error.message.replace(/\.$/, "")}.`, { failed: true });
}

/** Have the browser download JSON lines as a file. */
export function saveAs(fileName, lines) {
  const href = URL.createObjectURL(new Blob([lines], { type: "application/jsonl" }));
  make("a", { href, download: fileName }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000); // The download may not have begun yet.
}

const jobs = new Map();

/** Run `work`, and have the element `id` marked as busy until all its work is done. */
export async function whileBusy(id, work) {
  const count = (step) => {
    jobs.set(id, (jobs.get(id) ?? 0) + step);
    element(id).ariaBusy = String(jobs.get(id) > 0);
  };
  count(1);
  try {
    return await work();
  } finally {
    count(-1);
  }
}

/** Return "1 example" or "2 examples". */
export function counted(count, noun) {
  return `${count} ${noun}${count === 1 ? "" : "s"}`;
}
