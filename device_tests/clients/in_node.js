import { json } from "node:stream/consumers";

import { load } from "edge-cll";

import { ask } from "./ask.js";

const { bundle, questions } = await json(process.stdin);
console.log(JSON.stringify(await ask(await load(bundle), questions)));
