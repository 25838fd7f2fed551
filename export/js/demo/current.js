// The bundle that the page answers from, which all its parts share.

import { counted, element, tell, tellFailure, whileBusy } from "./dom.js";

export const current = {
  // Null unless a bundle is loaded, so that the page never answers from one that it does not name.
  classifier: null,
  manifest: null,
  canLearn: false,
};

const listeners = { bundle: [], layer: [] };

/** Call `listener` when the "bundle" is loaded or unloaded, or when the "layer" has changed. */
export function onChange(what, listener) {
  listeners[what].push(listener);
}

/** Let every part of the page catch up with a change of the "bundle" or the "layer". */
export function announce(what) {
  return Promise.all(listeners[what].map((listener) => listener()));
}

/**
 * Change the layer with `change`, which is given the classifier and returns what to say.
 * That, or else `failure` with its cause, is told in the element `messageId`.
 */
export function changeLayer(messageId, failure, change) {
  for (const id of ["ask-message", "lesson-message", "taught-message"]) tell(id, "");
  return whileBusy(messageId, async () => {
    try {
      const message = await change(current.classifier);
      await announce("layer");
      tell(messageId, message);
    } catch (error) {
      tellFailure(messageId, failure, error);
    }
    element(messageId).scrollIntoView({ block: "nearest" });
  });
}

/** Return the sentences that say what a lesson did. */
export function lessonSummary({ added, changed, unchanged, dropped }) {
  const parts = [];
  if (added) parts.push(`Learned ${counted(added, "new sentence")}.`);
  if (changed) parts.push(`Changed ${counted(changed, "sentence")}.`);
  if (unchanged) parts.push(`It already had ${counted(unchanged, "sentence")}.`);
  return [...parts, droppedNote(dropped)].join(" ").trim() || "There was no sentence to learn.";
}

/** Return a sentence about the examples that the layer had no room for, if there are any. */
export function droppedNote(dropped) {
  if (dropped.length === 0) return "";
  const more = dropped.length > 1 ? ` and ${dropped.length - 1} more` : "";
  return `Its memory is full, so it forgot “${dropped[0]}”${more}.`;
}
