// Plays `steps` with the layer in the file `personal`.
import { json } from "node:stream/consumers";

import { load } from "edge-cll";

import { play } from "./play.js";

const { bundle, personal, steps } = await json(process.stdin);
const open = (folder, layer = personal) => load(folder, { personal: layer });
console.log(JSON.stringify(await play(open, bundle, steps)));
