// Answers as the visitor types, at the threshold that the slider gives.

import { showAnswer } from "./answer.js";
import { current, onChange } from "./current.js";
import { element, tell, tellFailure, whileBusy } from "./dom.js";

// The answer on the page, or null.
export let shown = null;
// The slider cannot hold this, since it rounds to its step and a bundle's threshold may lie between.
let threshold = 0;
// Counts the questions, so that a late answer cannot replace that of a later question.
let asked = 0;

/** Put `text` in the box, as if the visitor had typed it. */
export function ask(text) {
  element("text").value = text;
  element("text").dispatchEvent(new Event("input"));
  element("text").scrollIntoView({ block: "nearest" });
}

function updateAnswer() {
  const [text, question] = [element("text").value, ++asked];
  return whileBusy("result", async () => {
    let prediction = null;
    try {
      if (text.trim()) prediction = await current.classifier?.predict(text, { threshold });
    } catch (error) {
      if (question === asked) tellFailure("ask-message", "There is no answer", error);
    }
    if (question !== asked) return;
    shown = prediction;
    showAnswer(prediction, threshold);
  });
}

function setThreshold(value) {
  threshold = value;
  element("threshold").value = value;
  element("threshold-value").textContent = value;
  element("reset").disabled = value === current.classifier.threshold;
  element("reset").title = `Back to the bundle's threshold, ${current.classifier.threshold}`;
  element("ranking").style.setProperty("--threshold", value);
  return updateAnswer();
}

onChange("layer", updateAnswer);
onChange("bundle", () => {
  for (const id of ["text", "threshold", "reset"]) element(id).disabled = !current.classifier;
  element("threshold-value").textContent = "";
  tell("ask-message", "");
  if (!current.classifier) return updateAnswer();
  // On a phone, the keyboard would cover the sentences to try.
  if (matchMedia("(pointer: fine)").matches) element("text").focus();
  return setThreshold(current.classifier.threshold);
});
element("text").addEventListener("input", () => {
  element("notice").textContent = "";
  tell("ask-message", "");
  updateAnswer();
});
element("threshold").addEventListener("input", ({ target }) => setThreshold(target.valueAsNumber));
element("reset").addEventListener("click", () => {
  element("threshold").focus(); // The button is about to be disabled.
  setThreshold(current.classifier.threshold);
});
// In one column, the scores would push the lessons off the screen.
element("scores").open = matchMedia("(min-width: 56rem)").matches;
