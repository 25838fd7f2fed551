import { readFile } from "node:fs/promises";
import { join } from "node:path";
import { fileURLToPath } from "node:url";

import { open, readOptions } from "./classifier.js";
import { FileStorage } from "./file-storage.js";

// ONNX Runtime reads this when it is loaded, so it is imported late.
process.env.ORT_DISABLE_TELEMETRY = "1";

export async function load(bundle, options) {
  const { personal, ort } = readOptions(options);
  const read =
    typeof bundle === "function" ? bundle : (name) => readFile(join(pathOf(bundle), name));
  const storage = personal && (await FileStorage.open(pathOf(personal)));
  return open(read, ort ?? (await import("onnxruntime-node")), storage);
}

function pathOf(place) {
  return place instanceof URL ? fileURLToPath(place) : place;
}
