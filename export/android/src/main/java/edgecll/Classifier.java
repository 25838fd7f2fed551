package edgecll;

import ai.onnxruntime.OrtException;
import ai.onnxruntime.OrtSession;
import java.io.File;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collection;
import java.util.Collections;
import java.util.List;

/**
 * A bundle on ONNX Runtime. Create it once, off the main thread; threads may then share it.
 *
 * <p>With a personal layer it also learns. A change has been saved when its call returns, and a
 * call that throws has changed nothing. Bad input is an IllegalArgumentException, and a layer that
 * is damaged or cannot be saved is an IOException.
 */
public final class Classifier implements AutoCloseable {
  public final BundleFiles bundle;

  // One of the two is null.
  private final Session session;
  private final PersonalLayer layer;

  /** Opens a bundle that only predicts. */
  public Classifier(BundleFiles.Source source) throws IOException, OrtException {
    this(source, null);
  }

  /** Opens a bundle with the personal layer in a file, which the first lesson creates. */
  public Classifier(BundleFiles.Source source, File personal) throws IOException, OrtException {
    bundle = new BundleFiles(source);
    session = personal == null ? new Session(bundle.model()) : null;
    layer = personal == null ? null : new PersonalLayer(bundle, personal);
  }

  public Prediction predict(String text) throws OrtException {
    return predict(text, bundle.threshold, null);
  }

  /**
   * Chooses among the intents in {@code only}, or all if it is null, whose score reaches {@code
   * threshold}.
   *
   * @throws UncheckedIOException if the personal layer has been damaged since it was opened
   */
  public Prediction predict(String text, float threshold, Collection<String> only)
      throws OrtException {
    Query query = new Query(bundle.tokenizer, text, threshold, only);
    try {
      return layer == null ? answerFromBase(query) : layer.answer(query);
    } catch (IOException error) {
      throw new UncheckedIOException(error.getMessage(), error);
    }
  }

  /** Teaches sentences, which may have slot markup, as an intent, or with null as no intent. */
  public Lesson learn(String intent, String... texts) throws IOException, OrtException {
    return learn(intent, listed(texts));
  }

  public Lesson learn(String intent, Collection<String> texts) throws IOException, OrtException {
    return teach(oneOrNone(intent), texts, false);
  }

  /** Teaches sentences that each ask for all of these intents. */
  public Lesson learnIntents(Collection<String> intents, Collection<String> texts)
      throws IOException, OrtException {
    return teach(intents, texts, false);
  }

  /** Puts a wrong answer right: the sentence is this intent, or with null no intent. */
  public Lesson correct(String text, String intent) throws IOException, OrtException {
    return correctIntents(text, oneOrNone(intent));
  }

  /** Puts a wrong answer right: the sentence asks for all of these intents. */
  public Lesson correctIntents(String text, Collection<String> intents)
      throws IOException, OrtException {
    return teach(intents, Collections.singletonList(text), true);
  }

  /** Teaches JSON lines, such as those of {@code examples}. One bad line refuses them all. */
  public Lesson learnFrom(String jsonLines) throws IOException, OrtException {
    LayerRules rules = layer().rules;
    if (jsonLines == null) throw new IllegalArgumentException("the lines must be a string");
    List<Example> taught = ExampleLines.read(jsonLines, Collections.emptyList());
    return layer.change(examples -> rules.teach(examples, taught, true));
  }

  /** Forgets sentences, given with or without their markup, and returns how many examples went. */
  public int forget(String... texts) throws IOException, OrtException {
    return forget(listed(texts));
  }

  public int forget(Collection<String> texts) throws IOException, OrtException {
    LayerRules rules = layer().rules;
    Checks.count(texts.size());
    return layer.change(examples -> rules.forget(examples, texts));
  }

  /** Takes an intent out of the layer's examples, and returns how many had it. */
  public int forgetIntent(String intent) throws IOException, OrtException {
    LayerRules rules = layer().rules;
    String name = Checks.intentName(intent);
    return layer.change(examples -> rules.forgetIntent(examples, name));
  }

  /** Empties the layer, and returns how many examples it had. */
  public int forgetAll() throws IOException, OrtException {
    return layer().change(layer.rules::forgetAll);
  }

  /** Moves the layer's examples of an intent to a name, which may exist, and returns how many. */
  public int rename(String oldName, String newName) throws IOException, OrtException {
    LayerRules rules = layer().rules;
    String from = Checks.intentName(oldName), to = Checks.intentName(newName);
    return layer.change(examples -> rules.rename(examples, from, to));
  }

  /** Returns the layer as the JSON lines that {@code edge-cll learn --from} reads, oldest first. */
  public String examples() throws IOException, OrtException {
    return ExampleLines.write(layer().examples());
  }

  /** Returns the intents that the layer has examples of, and that only an earlier bundle had. */
  public List<String> missing() throws IOException, OrtException {
    if (layer == null) return new ArrayList<>();
    return new ArrayList<>(layer.rules.missing(layer.examples()));
  }

  /** Returns the bundle's intents, and then the personal ones. */
  public List<String> intents() throws IOException, OrtException {
    return layer == null ? new ArrayList<>(bundle.intents) : layer.intents();
  }

  @Override
  public void close() throws OrtException {
    if (layer == null) session.close();
    else layer.close();
  }

  private Prediction answerFromBase(Query query) throws OrtException {
    long[] mask = new long[query.ids.length];
    Arrays.fill(mask, 1);
    try (Inputs inputs = new Inputs()) {
      query.feed(inputs, bundle.intents);
      inputs.put("attention_mask", mask, 1, mask.length);
      try (OrtSession.Result outputs = session.run(inputs)) {
        return query.answer(outputs, bundle.commandReader);
      }
    }
  }

  private Lesson teach(Collection<String> intents, Collection<String> texts, boolean isCorrection)
      throws IOException, OrtException {
    LayerRules rules = layer().rules;
    if (texts == null || texts.isEmpty()) {
      throw new IllegalArgumentException("there are no sentences to learn; give at least one");
    }
    Checks.count(texts.size());
    List<String> names = Checks.intents(intents == null ? Collections.emptyList() : intents);
    List<Example> taught = new ArrayList<>();
    for (String text : texts) {
      Sentence sentence = Sentence.parse(text, !names.isEmpty());
      taught.add(new Example(sentence, names, isCorrection, Collections.emptyList()));
    }
    return layer.change(examples -> rules.teach(examples, taught, false));
  }

  private PersonalLayer layer() {
    if (layer != null) return layer;
    throw new IllegalStateException(
        "this Classifier has no personal layer; open it with new Classifier(source, file)");
  }

  private static List<String> oneOrNone(String intent) {
    return intent == null ? Collections.emptyList() : Collections.singletonList(intent);
  }

  /** A lone null becomes a null sentence, which is then refused by name. */
  private static List<String> listed(String[] texts) {
    return texts == null ? Collections.singletonList(null) : Arrays.asList(texts);
  }
}
