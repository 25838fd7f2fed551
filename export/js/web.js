import { open, readOptions } from "./classifier.js";
import { DatabaseStorage } from "./database-storage.js";

export async function load(bundle, options) {
  const { personal, ort } = readOptions(options);
  const read = typeof bundle === "function" ? bundle : (name) => download(String(bundle), name);
  const storage = personal && new DatabaseStorage(String(personal));
  return open(read, ort ?? (await import("onnxruntime-web/wasm")), storage);
}

async function download(folder, name) {
  const url = folder.replace(/(?<=[^/])$/, "/") + name;
  // Each file is checked with the server, so that a cache cannot mix two exports.
  const response = await fetch(url, { cache: "no-cache" });
  if (!response.ok) throw new Error(`cannot load ${url}: HTTP status ${response.status}`);
  return response.arrayBuffer();
}
