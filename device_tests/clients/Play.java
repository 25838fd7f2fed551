import edgecll.Classifier;
import edgecll.Prediction;
import java.io.BufferedReader;
import java.io.File;
import java.io.FileInputStream;
import java.io.InputStreamReader;
import java.io.PrintStream;
import java.lang.reflect.Field;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.FutureTask;
import org.json.JSONArray;
import org.json.JSONObject;

/** Takes a step from each line of its input, and prints each outcome. See java_layers.py. */
final class Play {
  private Classifier classifier;
  private String bundle;
  private File layer;

  public static void main(String[] arguments) throws Exception {
    BufferedReader input = new BufferedReader(new InputStreamReader(System.in, "UTF-8"));
    PrintStream output = new PrintStream(System.out, true, "UTF-8");
    Play player = new Play();
    for (String line; (line = input.readLine()) != null; ) {
      output.println(player.take(new JSONArray(line)));
    }
  }

  private JSONObject take(JSONArray step) throws Exception {
    long start = System.nanoTime();
    JSONObject outcome = new JSONObject();
    try {
      Object result = call(step);
      outcome.put("ms", (System.nanoTime() - start) / 1e6).put("result", toJson(result));
      if (result instanceof Prediction) {
        long[] ids = classifier.bundle.tokenizer.encode(step.getString(1));
        JSONArray listed = new JSONArray();
        for (long id : ids) listed.put(id);
        outcome.getJSONObject("result").put("ids", listed);
      }
    } catch (Exception error) {
      outcome.put("ms", (System.nanoTime() - start) / 1e6);
      outcome.put("error", error.getClass().getSimpleName() + ": " + error.getMessage());
    }
    return outcome;
  }

  private Object call(JSONArray step) throws Exception {
    Object first = step.opt(1), second = step.opt(2);
    switch (step.getString(0)) {
      case "open":
        layer = step.isNull(2) ? null : new File(string(second));
        return open(string(first));
      case "reopen":
        return open(string(first));
      case "close":
        classifier.close();
        return null;
      case "predict":
        return predict(string(first), step.optJSONObject(2));
      case "learn":
        if (first instanceof JSONArray) return classifier.learnIntents(list(first), list(second));
        if (second instanceof JSONArray) return classifier.learn(string(first), list(second));
        return classifier.learn(string(first), string(second));
      case "correct":
        if (second instanceof JSONArray) {
          return classifier.correctIntents(string(first), list(second));
        }
        return classifier.correct(string(first), string(second));
      case "learnFrom":
        return classifier.learnFrom(string(first));
      case "forget":
        return forget(first);
      case "rename":
        return classifier.rename(string(first), string(second));
      case "examples":
        return classifier.examples();
      case "missing":
        return classifier.missing();
      case "intents":
        return classifier.intents();
      case "threads":
        return inThreads((JSONArray) first, step.optBoolean(2));
      default:
        throw new AssertionError("there is no step " + step);
    }
  }

  private Object open(String folder) throws Exception {
    Classifier old = classifier;
    classifier = null;
    if (old != null) old.close();
    bundle = folder;
    classifier = new Classifier(name -> new FileInputStream(new File(folder, name)), layer);
    return null;
  }

  private Prediction predict(String text, JSONObject options) throws Exception {
    if (options == null || options.length() == 0) return classifier.predict(text);
    float threshold = (float) options.optDouble("threshold", classifier.bundle.threshold);
    List<String> only = options.has("only") ? list(options.get("only")) : null;
    return classifier.predict(text, threshold, only);
  }

  private int forget(Object what) throws Exception {
    if (what instanceof JSONArray) return classifier.forget(list(what));
    if (!(what instanceof JSONObject)) return classifier.forget(string(what));
    JSONObject named = (JSONObject) what;
    if (named.optBoolean("all")) return classifier.forgetAll();
    return classifier.forgetIntent(string(named.get("intent")));
  }

  /** Takes each list of steps on a thread. If {@code apart}, each has its own Classifier. */
  private JSONArray inThreads(JSONArray lists, boolean apart) throws Exception {
    List<Play> players = new ArrayList<>();
    for (int at = 0; at < lists.length(); at++) {
      Play player = apart && at > 0 ? new Play() : this;
      player.layer = layer;
      if (player != this) player.open(bundle);
      players.add(player);
    }
    List<FutureTask<JSONArray>> running = new ArrayList<>();
    for (int at = 0; at < lists.length(); at++) {
      Play player = players.get(at);
      JSONArray steps = lists.getJSONArray(at);
      FutureTask<JSONArray> task = new FutureTask<>(() -> player.takeAll(steps));
      new Thread(task).start();
      running.add(task);
    }
    JSONArray outcomes = new JSONArray();
    for (FutureTask<JSONArray> each : running) outcomes.put(each.get());
    for (Play player : players) if (player != this) player.classifier.close();
    return outcomes;
  }

  private JSONArray takeAll(JSONArray steps) throws Exception {
    JSONArray outcomes = new JSONArray();
    for (int at = 0; at < steps.length(); at++) outcomes.put(take(steps.getJSONArray(at)));
    return outcomes;
  }

  /** Writes the library's results by their public fields. The only map is a ranking. */
  private static Object toJson(Object value) throws Exception {
    if (value == null) return JSONObject.NULL;
    JSONArray array = new JSONArray();
    if (value instanceof List) {
      for (Object each : (List<?>) value) array.put(toJson(each));
      return array;
    }
    if (value instanceof Map) {
      for (Map.Entry<?, ?> entry : ((Map<?, ?>) value).entrySet()) {
        array.put(new JSONObject().put("intent", entry.getKey()).put("score", entry.getValue()));
      }
      return array;
    }
    if (!value.getClass().getName().startsWith("edgecll.")) return value;
    JSONObject fields = new JSONObject();
    for (Field field : value.getClass().getFields()) {
      fields.put(field.getName(), toJson(field.get(value)));
    }
    return fields;
  }

  private static String string(Object value) {
    return value == JSONObject.NULL ? null : (String) value;
  }

  private static List<String> list(Object value) {
    JSONArray array = value instanceof JSONArray ? (JSONArray) value : new JSONArray().put(value);
    List<String> strings = new ArrayList<>();
    for (int at = 0; at < array.length(); at++) strings.add(string(array.opt(at)));
    return strings;
  }
}
