package edgecll;

import ai.onnxruntime.OrtException;
import ai.onnxruntime.OrtSession;
import java.io.IOException;
import java.nio.LongBuffer;
import java.util.Arrays;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;

/**
 * The two models of a bundle that learns. The lesson model turns examples into a fit, and the ask
 * model answers with one. Any threads may ask at once, beside one that fits.
 */
final class PersonalModels implements AutoCloseable {
  private static final Set<String> ANSWER =
      new HashSet<>(Arrays.asList("scores", "selected", "withheld", "commands", "slots"));

  /** The lesson model's outputs, with the names of the columns and slots that they number. */
  static final class Fit implements AutoCloseable {
    private final OrtSession.Result tensors;
    final CommandReader reader;

    Fit(OrtSession.Result tensors, CommandReader reader) {
      this.tensors = tensors;
      this.reader = reader;
    }

    @Override
    public void close() {
      tensors.close();
    }
  }

  private final PersonalManifest manifest;
  private final Tokenizer tokenizer;
  private final SentenceTokens tokens;
  private final Set<String> encodingOutputs = new HashSet<>();
  private Session ask, lesson;

  /** The ask model needs a fit even to encode an example, which does not depend on it. */
  private Fit empty;

  /** By token ids, which a LongBuffer compares by their values. */
  private final Map<LongBuffer, Encoding> encodings = new HashMap<>();

  PersonalModels(BundleFiles bundle, PersonalManifest manifest, SentenceTokens tokens) {
    this.manifest = manifest;
    this.tokens = tokens;
    tokenizer = bundle.tokenizer;
    encodingOutputs.add("readable");
    for (PersonalManifest.Feature feature : manifest.features) encodingOutputs.add(feature.name);
  }

  /** Starts both models. Call {@code close} even if this fails. */
  void open(byte[] weights) throws IOException, OrtException {
    ask = new Session(manifest.model("ask", weights));
    lesson = new Session(manifest.model("lesson", weights));
    empty = run(new LessonRows(manifest.commandReader));
  }

  Prediction answer(Query query, Fit fit) throws OrtException {
    try (Inputs inputs = new Inputs()) {
      query.feed(inputs, fit.reader.intents);
      inputs.put("is_example", Boolean.FALSE);
      inputs.borrow(fit.tensors);
      try (OrtSession.Result outputs = ask.run(inputs, ANSWER)) {
        return query.answer(outputs, fit.reader);
      }
    }
  }

  boolean canRead(Sentence sentence) throws OrtException {
    return encoding(key(tokens.of(sentence))).readable;
  }

  /** Fits the examples that the encoder can read, and encodes only those that are new. */
  Fit fit(List<Example> examples) throws OrtException {
    LessonRows rows = new LessonRows(manifest.commandReader);
    Set<LongBuffer> used = new HashSet<>();
    for (Example example : examples) {
      LongBuffer ids = key(tokens.of(example.sentence));
      used.add(ids);
      Encoding encoding = encoding(ids);
      if (encoding.readable) rows.addExample(example, tokens.of(example.sentence), encoding);
    }
    int shipped = manifest.commandReader.intents.size(), all = rows.intents.size();
    for (int column = shipped; column < all; column++) {
      String name = rows.intents.get(column);
      LongBuffer ids = key(tokenizer.tokens(Text.nameWords(name)));
      used.add(ids);
      Encoding encoding = encoding(ids);
      if (encoding.readable) rows.addName(name, encoding);
    }
    encodings.keySet().retainAll(used);
    return run(rows);
  }

  private Fit run(LessonRows rows) throws OrtException {
    CommandReader reader = manifest.commandReader.withLayer(rows.intents, rows.slots);
    try (Inputs inputs = new Inputs()) {
      rows.feed(inputs, manifest.features);
      return new Fit(lesson.run(inputs), reader);
    }
  }

  private Encoding encoding(LongBuffer ids) throws OrtException {
    if (!encodings.containsKey(ids)) encodings.put(ids, encode(ids.array()));
    return encodings.get(ids);
  }

  private Encoding encode(long[] ids) throws OrtException {
    try (Inputs inputs = new Inputs()) {
      inputs.put("input_ids", ids, 1, ids.length);
      inputs.put("threshold", Float.valueOf(0));
      inputs.put("allowed", new boolean[empty.reader.intents.size()]);
      inputs.put("is_example", Boolean.TRUE);
      inputs.borrow(empty.tensors);
      try (OrtSession.Result outputs = ask.run(inputs, encodingOutputs)) {
        return new Encoding(outputs, manifest.features);
      }
    }
  }

  private static LongBuffer key(List<Tokenizer.Token> tokens) {
    return LongBuffer.wrap(Tokenizer.ids(tokens));
  }

  @Override
  public void close() throws OrtException {
    if (empty != null) empty.close();
    if (lesson != null) lesson.close();
    if (ask != null) ask.close();
  }
}
