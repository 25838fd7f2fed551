// Teaches an intent. The box of sentences holds the lesson, and the marker writes its markup.

import { markedUp, parse } from "../markup.js";
import { ask } from "./asking.js";
import { changeLayer, current, lessonSummary, onChange } from "./current.js";
import { button, element, tell } from "./dom.js";
import { Marker } from "./marker.js";

// The sentences are model-written.
const SAMPLE = {
  intent: "make_coffee",
  sentences: [
    "make me a [latte](drink)",
    "brew a [double espresso](drink)",
    "I could do with a [cappuccino](drink)",
    "start the coffee machine",
  ],
  trial: "brew me a mocha please",
};

const marker = new Marker(element("lesson-marker"), (row) => {
  const changed = lines().with(row, markedUp(marker.sentences[row]));
  element("sentences").value = changed.join("\n");
});

/** Add a sentence to the lesson, and ask for its intent's name. */
export function startLesson(sentence) {
  setLesson(element("intent").value, [...lines().filter((line) => line.trim()), sentence]);
  element("intent").focus();
}

function lines() {
  return element("sentences").value.split("\n");
}

function setLesson(intent, sentences) {
  element("intent").value = intent;
  element("sentences").value = sentences.join("\n");
  showMarker();
}

function showMarker() {
  const sentences = lines().map((line, row) => {
    try {
      return parse(line);
    } catch (error) {
      return { error: `Line ${row + 1}: ${error.message}.` };
    }
  });
  marker.show(sentences);
  tell("lesson-message", "");
  const isEmpty = !element("sentences").value.trim();
  element("marker-hint").hidden = isEmpty;
  element("sample").hidden = !isEmpty; // It would replace what was typed.
}

async function teach(event) {
  event.preventDefault();
  marker.finish();
  const intent = element("intent").value.trim();
  const sentences = lines().filter((line) => line.trim());
  if (!intent || sentences.length === 0) {
    const lack = intent ? "Write at least one sentence." : "Give the intent a name.";
    tell("lesson-message", lack, { failed: true });
    element(intent ? "sentences" : "intent").focus();
    return;
  }
  const broken = marker.sentences.findIndex(({ error }) => error);
  if (broken >= 0) {
    // The marker shows the cause already.
    tell("lesson-message", `Nothing was taught. Fix line ${broken + 1} first.`, { failed: true });
    element("sentences").focus();
    return;
  }
  await changeLayer("lesson-message", "Nothing was taught", async (classifier) => {
    const lesson = await classifier.learn(intent, sentences);
    setLesson("", []);
    return `${lessonSummary(lesson)} Now say it in other words.`;
  });
  if (intent === SAMPLE.intent && current.classifier?.intents.includes(intent)) {
    const onclick = () => ask(SAMPLE.trial);
    element("lesson-message").append(" ", button({ onclick }, `Try “${SAMPLE.trial}”`));
  }
}

onChange("bundle", () => {
  element("teaching").hidden = !current.classifier;
  element("lesson").hidden = !current.canLearn;
  showMarker();
});
element("sentences").addEventListener("input", showMarker);
element("lesson").addEventListener("submit", teach);
element("sample").addEventListener("click", () => {
  setLesson(SAMPLE.intent, SAMPLE.sentences);
  element("teach").focus();
});
