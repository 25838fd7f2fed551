package edgecll;

import ai.onnxruntime.OnnxTensor;
import ai.onnxruntime.OrtEnvironment;
import ai.onnxruntime.OrtException;
import ai.onnxruntime.OrtSession;
import java.io.IOException;
import java.util.Arrays;
import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/** A bundle on ONNX Runtime. Create it once, off the main thread; threads may then share it. */
public final class Classifier implements AutoCloseable {
  public final BundleFiles bundle;
  private final OrtEnvironment runtime = OrtEnvironment.getEnvironment();
  private final OrtSession.SessionOptions options;
  private final OrtSession session;

  public Classifier(BundleFiles.Source source) throws IOException, OrtException {
    bundle = new BundleFiles(source);
    runtime.setTelemetry(false);
    byte[] model = bundle.model();
    options = new OrtSession.SessionOptions();
    try {
      // Threads that spin between queries drain a battery.
      options.addConfigEntry("session.force_spinning_stop", "1");
      session = runtime.createSession(model, options);
    } catch (OrtException error) {
      options.close();
      throw error;
    }
  }

  public Prediction predict(String text) throws OrtException {
    return predict(text, bundle.threshold, bundle.intents);
  }

  /** Chooses among the intents in {@code only} whose score reaches {@code threshold}. */
  public Prediction predict(String text, float threshold, Collection<String> only)
      throws OrtException {
    if (!(threshold >= 0 && threshold <= 1)) {
      throw new IllegalArgumentException("the threshold must be from 0 to 1");
    }
    boolean[] allowed = bundle.allowed(only);
    List<Tokenizer.Token> tokens = bundle.tokenizer.tokens(text);
    long[] ids = Tokenizer.ids(tokens);
    long[] mask = new long[ids.length];
    Arrays.fill(mask, 1);
    Map<String, OnnxTensor> inputs = new HashMap<>();
    try {
      inputs.put("input_ids", OnnxTensor.createTensor(runtime, new long[][] {ids}));
      inputs.put("attention_mask", OnnxTensor.createTensor(runtime, new long[][] {mask}));
      inputs.put("threshold", OnnxTensor.createTensor(runtime, Float.valueOf(threshold)));
      inputs.put("allowed", OnnxTensor.createTensor(runtime, allowed));
      try (OrtSession.Result outputs = session.run(inputs)) {
        return answer(outputs, allowed, text, tokens);
      }
    } finally {
      for (OnnxTensor input : inputs.values()) input.close();
    }
  }

  private Prediction answer(
      OrtSession.Result outputs, boolean[] allowed, String text, List<Tokenizer.Token> tokens)
      throws OrtException {
    float[] scores = ((float[][]) outputs.get("scores").get().getValue())[0];
    boolean[] selected = ((boolean[][]) outputs.get("selected").get().getValue())[0];
    Prediction answer = new Prediction(bundle.intents, allowed, scores, selected);
    // An older bundle lacks the other outputs.
    if (outputs.get("withheld").isPresent()) {
      answer.withhold(bundle.intents, table(outputs, "withheld"), tokens);
    }
    if (outputs.get("commands").isPresent()) {
      long[][] commands = table(outputs, "commands"), slots = table(outputs, "slots");
      answer.commands.addAll(bundle.commandReader.read(commands, slots, scores, text, tokens));
    } else {
      for (String intent : answer.intents) {
        answer.commands.add(new Command(intent, answer.ranking.get(intent), 0, text.length()));
      }
    }
    return answer;
  }

  private static long[][] table(OrtSession.Result outputs, String name) throws OrtException {
    return ((long[][][]) outputs.get(name).get().getValue())[0];
  }

  @Override
  public void close() throws OrtException {
    session.close();
    options.close(); // ONNX Runtime asks that they outlive the session.
  }
}
