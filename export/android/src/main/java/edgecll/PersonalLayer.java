package edgecll;

import ai.onnxruntime.OrtException;
import java.io.File;
import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.List;
import java.util.concurrent.locks.ReadWriteLock;
import java.util.concurrent.locks.ReentrantReadWriteLock;
import java.util.function.Function;

/**
 * Keeps a layer's file, its examples and their fit in step, for any number of threads.
 *
 * <p>Locks are taken in one order: the file's, this object's, and {@code fitInUse}. A query takes
 * only the last, unless the file has changed, so it goes on with the old fit during a lesson.
 */
final class PersonalLayer implements AutoCloseable {
  /** What the file held, and what was made of it. */
  private static final class State {
    final byte[] content;
    final List<Example> examples;
    final PersonalModels.Fit fit;

    State(byte[] content, List<Example> examples, PersonalModels.Fit fit) {
      this.content = content;
      this.examples = examples;
      this.fit = fit;
    }
  }

  final LayerRules rules;
  private final LayerFile file;
  private final PersonalModels models;
  private final ReadWriteLock fitInUse = new ReentrantReadWriteLock();

  /** Null once the layer is closed. */
  private volatile State state;

  PersonalLayer(BundleFiles bundle, File path) throws IOException, OrtException {
    PersonalManifest manifest = new PersonalManifest(bundle);
    SentenceTokens tokens = new SentenceTokens(bundle.tokenizer, manifest.stops);
    rules = new LayerRules(bundle.intents, manifest.memory, tokens);
    file = new LayerFile(path);
    file.tidy();
    byte[] content = file.read();
    List<Example> examples = file.parse(content, Collections.emptyList());
    models = new PersonalModels(bundle, manifest, tokens);
    try {
      models.open(bundle.weights());
      state = fitSaved(content, examples);
    } finally {
      if (state == null) models.close();
    }
  }

  Prediction answer(Query query) throws IOException, OrtException {
    catchUp();
    fitInUse.readLock().lock();
    try {
      return models.answer(query, current().fit);
    } finally {
      fitInUse.readLock().unlock();
    }
  }

  List<Example> examples() throws IOException, OrtException {
    catchUp();
    return current().examples;
  }

  List<String> intents() throws IOException, OrtException {
    catchUp();
    return new ArrayList<>(current().fit.reader.intents);
  }

  /** Applies a change to what is saved now. Queries see it once it is fitted and saved. */
  <T> T change(Function<List<Example>, LayerRules.Change<T>> edit)
      throws IOException, OrtException {
    return file.locked(() -> changeLocked(edit));
  }

  private synchronized <T> T changeLocked(Function<List<Example>, LayerRules.Change<T>> edit)
      throws IOException, OrtException {
    byte[] saved = file.read();
    State old = current();
    boolean isCurrent = Arrays.equals(saved, old.content);
    LayerRules.Change<T> change =
        edit.apply(isCurrent ? old.examples : file.parse(saved, old.examples));
    for (Example example : change.taught) {
      if (!models.canRead(example.sentence)) {
        String text = Text.quoted(example.sentence.text);
        throw new IllegalArgumentException("the encoder knows no word of " + text);
      }
    }
    byte[] content = ExampleLines.write(change.examples).getBytes(StandardCharsets.UTF_8);
    if (Arrays.equals(content, saved)) return change.result;

    State next = new State(content, change.examples, models.fit(rules.toFit(change.examples)));
    try {
      file.save(content);
      replace(next);
    } finally {
      if (state != next) next.fit.close();
    }
    return change.result;
  }

  /** Takes up what others have saved. It compares bytes, since a file's time can count seconds. */
  private void catchUp() throws IOException, OrtException {
    if (Arrays.equals(file.read(), current().content)) return;
    synchronized (this) {
      byte[] content = file.read();
      if (Arrays.equals(content, current().content)) return;
      replace(fitSaved(content, file.parse(content, current().examples)));
    }
  }

  private State fitSaved(byte[] content, List<Example> examples) throws IOException, OrtException {
    try {
      return new State(content, examples, models.fit(rules.toFit(examples)));
    } catch (IllegalArgumentException pastMemory) {
      throw file.damaged(pastMemory.getMessage());
    }
  }

  /** Frees the old fit, once no query uses it. */
  private void replace(State next) {
    fitInUse.writeLock().lock();
    try {
      State old = state;
      state = next;
      old.fit.close();
    } finally {
      fitInUse.writeLock().unlock();
    }
  }

  private State current() {
    State now = state;
    if (now == null) throw new IllegalStateException("this Classifier is closed");
    return now;
  }

  /** Waits for the lesson and the queries that are running. */
  @Override
  public synchronized void close() throws OrtException {
    if (state == null) return;
    replace(null);
    models.close();
  }
}
