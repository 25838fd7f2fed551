import { readFile } from "node:fs/promises";
import { join } from "node:path";
import { fileURLToPath } from "node:url";

import { open } from "./classifier.js";

// ONNX Runtime reads this when it is loaded, so it is imported late.
process.env.ORT_DISABLE_TELEMETRY = "1";

export async function load(bundle, ort) {
  const folder = bundle instanceof URL ? fileURLToPath(bundle) : bundle;
  const read = typeof bundle === "function" ? bundle : (name) => readFile(join(folder, name));
  return open(read, ort ?? (await import("onnxruntime-node")));
}
