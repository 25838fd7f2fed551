import { load, type Command, type Lesson, type Prediction, type Slot } from "edge-cll";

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

const learner = await load("bundle", { personal: "anna.jsonl" });
export const lesson: Lesson = await learner.learn("call", ["call [Anna](contact)"]);
export const dropped: string[] = (await learner.correct("she travels light", null)).dropped;
export const added: number = (await learner.learnFrom(await learner.examples())).added;
export const forgotten: number = await learner.forget({ intent: "call" });
export const moved: number = await learner.rename(learner.missing[0], "phone");
// @ts-expect-error: no intent has to be given as null.
await learner.correct("she travels light");
// @ts-expect-error: `all` can only be true.
await learner.forget({ all: false });
