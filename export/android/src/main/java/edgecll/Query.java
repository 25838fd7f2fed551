package edgecll;

import ai.onnxruntime.OrtException;
import ai.onnxruntime.OrtSession;
import java.util.Arrays;
import java.util.Collection;
import java.util.List;

/** One utterance on its way into a model, and out of it as a Prediction. */
final class Query {
  final long[] ids;
  private final String text;
  private final float threshold;
  private final List<Tokenizer.Token> tokens;
  private final Collection<String> only;

  /** If {@code only} is null, every intent is allowed. */
  Query(Tokenizer tokenizer, String text, float threshold, Collection<String> only) {
    if (!(threshold >= 0 && threshold <= 1)) {
      throw new IllegalArgumentException("the threshold must be from 0 to 1");
    }
    this.text = text;
    this.threshold = threshold;
    this.only = only;
    tokens = tokenizer.tokens(text);
    ids = Tokenizer.ids(tokens);
  }

  /** Adds the inputs that every model takes. */
  void feed(Inputs inputs, List<String> intents) throws OrtException {
    inputs.put("input_ids", ids, 1, ids.length);
    inputs.put("threshold", Float.valueOf(threshold));
    inputs.put("allowed", allowed(intents));
  }

  Prediction answer(OrtSession.Result outputs, CommandReader reader) throws OrtException {
    float[] scores = ((float[][]) outputs.get("scores").get().getValue())[0];
    boolean[] selected = ((boolean[][]) outputs.get("selected").get().getValue())[0];
    Prediction answer = new Prediction(reader.intents, allowed(reader.intents), scores, selected);
    // An older bundle lacks the other outputs.
    if (outputs.get("withheld").isPresent()) {
      answer.withhold(reader.intents, table(outputs, "withheld"), tokens);
    }
    if (outputs.get("commands").isPresent()) {
      long[][] commands = table(outputs, "commands"), slots = table(outputs, "slots");
      answer.commands.addAll(reader.read(commands, slots, scores, text, tokens));
    } else {
      for (String intent : answer.intents) {
        answer.commands.add(new Command(intent, answer.ranking.get(intent), 0, text.length()));
      }
    }
    return answer;
  }

  private boolean[] allowed(List<String> intents) {
    boolean[] allowed = new boolean[intents.size()];
    if (only == null) {
      Arrays.fill(allowed, true);
      return allowed;
    }
    for (String name : only) {
      int at = intents.indexOf(name);
      if (at < 0) throw new IllegalArgumentException("there is no intent \"" + name + "\"");
      allowed[at] = true;
    }
    return allowed;
  }

  private static long[][] table(OrtSession.Result outputs, String name) throws OrtException {
    return ((long[][][]) outputs.get(name).get().getValue())[0];
  }
}
