// Offers sentences to try. A bundle holds none, so they are made from its intents' and slots' names,
// and one is offered only if the bundle understands it.

import { spokenSlots } from "./answer.js";
import { ask } from "./asking.js";
import { current, onChange } from "./current.js";
import { button, element, make, nameNode, whileBusy } from "./dom.js";

// Each try is a query, so a large bundle's later intents are left out.
const MOST_TRIED = 40;
// The verbs and endings are model-written.
const VERBS = new Set(
  `add book call cancel change check close dim find lock open order pause play read send set show
  start stop unlock`.split(/\s+/),
);
// Words that may fill a slot with the given type or name.
const ENDINGS = new Map([
  ["duration", "for ten minutes"],
  ["room", "in the kitchen"],
  ["area", "in the kitchen"],
  ["city", "in Paris"],
  ["location", "in Paris"],
  ["contact", "to Anna"],
  ["number", "by two"],
]);

/** Return a name as a request: "timer_set" and "SetTimer" both give "set the timer". */
function phrase(name) {
  const spaced = name.replace(/(?<=\p{Ll})(?=\p{Lu})/gu, " ").toLowerCase();
  const words = spaced.match(/[\p{L}\p{M}\p{N}']+/gu) ?? [name];
  const verb = words.find((word) => VERBS.has(word));
  if (words.length !== 2 || !verb) return words.join(" ");
  return `${verb} the ${words[1 - words.indexOf(verb)]}`;
}

/** Yield sentences that show, as far as the bundle can: a slot, two commands, and a negation. */
async function* suggestions(classifier, manifest) {
  const requests = manifest.intents
    .slice(0, MOST_TRIED)
    .map((intent) => ({ text: phrase(intent), intents: [intent] }));
  const hasVerb = ({ text }) => VERBS.has(text.split(" ")[0]);
  requests.sort((a, b) => hasVerb(b) - hasVerb(a));

  const slots = manifest.slots ?? [];
  const endings = [...ENDINGS].filter(([key]) =>
    slots.some((slot) => [slot.name, slot.type].includes(key)),
  );
  const slotted = endings.slice(0, 2).map(([, ending]) => {
    return requests.map((request) => ({ ...request, text: `${request.text} ${ending}`, slots: 1 }));
  });
  const used = new Set();
  const firstUnderstood = async (candidates) => {
    for (const candidate of candidates.filter(({ intents }) => !used.has(intents[0]))) {
      if (await understands(classifier, candidate)) {
        for (const intent of candidate.intents) used.add(intent);
        return candidate;
      }
    }
    return null;
  };

  for (const candidates of slotted) yield await firstUnderstood(candidates);
  if (used.size === 0) yield await firstUnderstood(requests);
  const first = await firstUnderstood(
    requests.toReversed().sort((a, b) => hasVerb(b) - hasVerb(a)),
  );
  if (!first) return;
  const pairs = requests
    .filter(({ intents }) => !used.has(intents[0]))
    .map(({ text, intents }) => {
      return { text: `${text} and ${first.text}`, intents: [...intents, ...first.intents] };
    });
  yield (await firstUnderstood(pairs)) ?? first;
  const negated = requests.map(({ text }) => ({ text: `don't ${text}`, intents: [], withheld: 1 }));
  yield await firstUnderstood(negated);
}

/** Return whether the answer has just these intents, and so many slots and withheld intents. */
async function understands(classifier, { text, intents, slots = 0, withheld = 0 }) {
  await new Promise((resume) => setTimeout(resume)); // What the visitor types goes first.
  if (classifier !== current.classifier) return false;
  // A failure is reported when the visitor asks, and is no reason to trouble them before.
  const answer = await classifier.predict(text).catch(() => null);
  return (
    answer?.intents.length === intents.length &&
    intents.every((intent) => answer.intents.includes(intent)) &&
    answer.commands.flatMap(spokenSlots).length === slots &&
    answer.withheld.length === withheld
  );
}

async function showSuggestions() {
  const { classifier, manifest } = current;
  element("suggestions").replaceChildren();
  if (!classifier) return;
  for await (const found of suggestions(classifier, manifest)) {
    if (!found || classifier !== current.classifier) continue;
    element("suggestions").append(button({ onclick: () => ask(found.text) }, found.text));
  }
  // With names that are no words, the list is all that a newcomer has to go on.
  if (classifier === current.classifier) element("known").open = !element("suggestions").firstChild;
}

function showNames() {
  const intents = current.classifier?.intents ?? [];
  const slots = (current.manifest?.slots ?? []).map(({ name }) => name);
  const chips = intents.map((name) => button({ onclick: () => ask(phrase(name)) }, nameNode(name)));
  element("known-intents").replaceChildren(...chips);
  element("known-slots").textContent = slots.length
    ? `The bundle's slots: ${slots.join(", ")}.`
    : "";
  element("intent-names").replaceChildren(...intents.map((value) => make("option", { value })));
}

onChange("bundle", () => whileBusy("suggestions", showSuggestions));
onChange("bundle", showNames);
onChange("layer", showNames);
