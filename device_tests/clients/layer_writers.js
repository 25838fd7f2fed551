// Has several writers teach one layer in Node, each its own list in `lessons`, a sentence a call.
import { fork } from "node:child_process";
import { once } from "node:events";
import files from "node:fs/promises";
import { syncBuiltinESMExports } from "node:module";
import { json } from "node:stream/consumers";
import { fileURLToPath } from "node:url";
import { parentPort, Worker } from "node:worker_threads";

import { load } from "edge-cll";

const SELF = fileURLToPath(import.meta.url);
const WAYS = { threadsAndProcesses, interruptedRename };

if (parentPort) {
  await write(parentPort, (message) => parentPort.postMessage(message));
} else if (process.send) {
  await write(process, (message) => process.send(message));
} else {
  const { way, ...request } = await json(process.stdin);
  await WAYS[way](request);
}

/** Half of the writers are threads, and half are processes. They start when all are ready. */
async function threadsAndProcesses({ bundle, personal, lessons }) {
  const writers = lessons.map((_, at) => (at % 2 ? new Worker(SELF) : fork(SELF)));
  const endings = writers.map((writer) => once(writer, "exit"));
  const tell = (writer, message) => (writer.send ?? writer.postMessage).call(writer, message);
  await Promise.all(
    writers.map((writer) => {
      tell(writer, { bundle, personal });
      return once(writer, "message");
    }),
  );
  for (const [at, writer] of writers.entries()) tell(writer, lessons[at]);
  for (const [code] of await Promise.all(endings)) process.exitCode ||= code;
}

async function write(parent, reply) {
  const [{ bundle, personal }] = await once(parent, "message");
  const classifier = await load(bundle, { personal });
  reply("ready");
  const [lesson] = await once(parent, "message");
  for (const [text, intent] of lesson) await classifier.learn(intent, text);
  await classifier.close();
}

/** The second writer saves when the first has only its rename left to do. */
async function interruptedRename({ bundle, personal, lessons }) {
  const [first, second] = [await load(bundle, { personal }), await load(bundle, { personal })];
  const [[[firstText, firstIntent]], [[secondText, secondIntent]]] = lessons;
  const { rename } = files;
  const useRename = (replacement) => {
    files.rename = replacement;
    syncBuiltinESMExports();
  };
  useRename(async (...paths) => {
    useRename(rename);
    await second.learn(secondIntent, secondText);
    return rename(...paths);
  });
  await first.learn(firstIntent, firstText);
}
