import { load, type Command, type Prediction, type Slot } from "edge-cll";

const classifier = await load("bundle");
const answer: Prediction = await classifier.predict("text", { only: classifier.intents });
export const best: number = answer.ranking[0].score;
export const reason: "negated" | "mentioned" = answer.withheld[0].reason;
export const command: Command = answer.commands[0];
export const slot: Slot = command.slots[0];
// @ts-expect-error: a value may be a number or null.
export const value: string = slot.value;
// @ts-expect-error: no intent is null.
export const intent: string = answer.intent;
// @ts-expect-error: `only` is a list.
await classifier.predict("text", { only: "weather" });
