// Runs in Node and in a page. A question is [text, options], or [text] for its token ids alone.
export async function ask(classifier, questions) {
  const answers = questions.map(async ([text, options]) => {
    try {
      const { ids } = classifier.tokenize(text);
      return { ids, ...(options && (await classifier.predict(text, options))) };
    } catch (error) {
      return { error: error.message };
    }
  });
  return Promise.all(answers).finally(() => classifier.close());
}
