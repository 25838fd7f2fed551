package edgecll;

import java.io.FileInputStream;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Scanner;
import org.json.JSONArray;
import org.json.JSONObject;

/** All of the Java client but ONNX Runtime, whose outputs come with the request. */
final class Check {
  public static void main(String[] arguments) throws Exception {
    JSONObject asked = new JSONObject(new Scanner(System.in).nextLine());
    String folder = asked.getString("bundle");
    BundleFiles bundle = new BundleFiles(name -> new FileInputStream(folder + "/" + name));
    JSONArray texts = asked.getJSONArray("texts"), ids = new JSONArray();
    for (int at = 0; at < texts.length(); at++) {
      ids.put(new JSONArray(Arrays.toString(bundle.tokenizer.encode(texts.getString(at)))));
    }
    JSONObject result = new JSONObject().put("ids", ids).put("model", bundle.model().length);
    if (asked.has("only")) result.put("answer", answer(bundle, asked));
    System.out.println(result);
  }

  private static JSONArray answer(BundleFiles bundle, JSONObject asked) throws Exception {
    List<String> only = new ArrayList<>();
    JSONArray names = asked.getJSONArray("only");
    for (int at = 0; at < names.length(); at++) only.add(names.getString(at));
    float[] scores = new float[bundle.intents.size()];
    boolean[] selected = new boolean[scores.length];
    for (int at = 0; at < scores.length; at++) {
      scores[at] = (float) asked.getJSONArray("scores").getDouble(at);
      selected[at] = asked.getJSONArray("selected").getBoolean(at);
    }
    Prediction answer = new Prediction(bundle.intents, bundle.allowed(only), scores, selected);
    return new JSONArray()
        .put(answer.intent)
        .put(new JSONArray(answer.intents))
        .put(answer.confidence)
        .put(new JSONArray(answer.ranking.keySet()));
  }
}
