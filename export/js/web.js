import { open } from "./classifier.js";

export async function load(bundle, ort) {
  const read = typeof bundle === "function" ? bundle : (name) => download(String(bundle), name);
  return open(read, ort ?? (await import("onnxruntime-web/wasm")));
}

async function download(folder, name) {
  const url = folder.replace(/(?<=[^/])$/, "/") + name;
  // Each file is checked with the server, so that a cache cannot mix two exports.
  const response = await fetch(url, { cache: "no-cache" });
  if (!response.ok) throw new Error(`cannot load ${url}: HTTP status ${response.status}`);
  return response.arrayBuffer();
}
