// Runs in Node and in a page. A step is a classifier's method or property, and then the arguments.
// ["together", steps] starts its steps without waiting between them.
// ["reopen", bundle] closes the classifier, and opens that bundle with the same layer.
// ["without", text] asks a second classifier, which has no layer, so that the two can take turns.
export async function play(open, bundle, steps) {
  let classifier = await open(bundle);
  const plain = steps.some(([name]) => name === "without") ? await open(bundle, null) : null;

  async function call(name, ...parameters) {
    if (name === "together") return Promise.all(parameters[0].map(take));
    if (name === "without") return plain.predict(...parameters);
    if (name === "reopen") {
      await classifier.close();
      classifier = await open(...parameters);
      return null;
    }
    return typeof classifier[name] === "function"
      ? classifier[name](...parameters)
      : classifier[name];
  }

  async function take(step) {
    const start = performance.now();
    try {
      return { result: (await call(...step)) ?? null, ms: performance.now() - start };
    } catch (error) {
      return { error: error.message, ms: performance.now() - start };
    }
  }

  const outcomes = [];
  for (const step of steps) outcomes.push(await take(step));
  await classifier.close();
  await plain?.close();
  return outcomes;
}
