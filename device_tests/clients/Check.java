import ai.onnxruntime.OrtEnvironment;
import ai.onnxruntime.OrtException;
import ai.onnxruntime.OrtLoggingLevel;
import edgecll.Classifier;
import edgecll.Command;
import edgecll.Prediction;
import edgecll.Slot;
import edgecll.Withheld;
import java.io.FileInputStream;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Scanner;
import org.json.JSONArray;
import org.json.JSONException;
import org.json.JSONObject;

/** Answers questions as ask.js does: [text, options], or [text] for its token ids alone. */
final class Check {
  public static void main(String[] arguments) throws Exception {
    JSONObject request = new JSONObject(new Scanner(System.in).nextLine());
    if (request.optBoolean("log")) {
      OrtEnvironment.getEnvironment(OrtLoggingLevel.ORT_LOGGING_LEVEL_INFO);
    }
    String folder = request.getString("bundle");
    JSONArray questions = request.getJSONArray("questions");
    JSONArray answers = new JSONArray();
    try (Classifier classifier = new Classifier(name -> new FileInputStream(folder + "/" + name))) {
      for (int at = 0; at < questions.length(); at++) {
        try {
          answers.put(answer(classifier, questions.getJSONArray(at)));
        } catch (IllegalArgumentException error) {
          answers.put(new JSONObject().put("error", error.getMessage()));
        }
      }
    }
    System.out.println(answers);
  }

  private static JSONObject answer(Classifier classifier, JSONArray question)
      throws JSONException, OrtException {
    String text = question.getString(0);
    JSONArray ids = new JSONArray();
    for (long id : classifier.bundle.tokenizer.encode(text)) ids.put(id);
    JSONObject answer = new JSONObject().put("ids", ids);
    if (question.length() == 1) return answer;

    Prediction prediction = predict(classifier, text, question.getJSONObject(1));
    JSONArray ranking = new JSONArray();
    for (Map.Entry<String, Float> entry : prediction.ranking.entrySet()) {
      ranking.put(new JSONObject().put("intent", entry.getKey()).put("score", entry.getValue()));
    }
    JSONArray withheld = new JSONArray();
    for (Withheld each : prediction.withheld) {
      JSONObject named = new JSONObject().put("intent", each.intent).put("reason", each.reason);
      withheld.put(named.put("start", each.start).put("end", each.end));
    }
    return answer
        .put("commands", commands(prediction))
        .put("withheld", withheld)
        .put("intent", prediction.intent == null ? JSONObject.NULL : prediction.intent)
        .put("intents", new JSONArray(prediction.intents))
        .put("confidence", prediction.confidence)
        .put("ranking", ranking);
  }

  private static JSONArray commands(Prediction prediction) throws JSONException {
    JSONArray commands = new JSONArray();
    for (Command command : prediction.commands) {
      JSONArray slots = new JSONArray();
      for (Slot slot : command.slots) {
        JSONObject named = new JSONObject().put("name", slot.name).put("text", slot.text);
        named.put("value", JSONObject.wrap(slot.value));
        slots.put(named.put("start", slot.start).put("end", slot.end));
      }
      JSONObject named = new JSONObject().put("intent", command.intent).put("score", command.score);
      commands.put(named.put("start", command.start).put("end", command.end).put("slots", slots));
    }
    return commands;
  }

  private static Prediction predict(Classifier classifier, String text, JSONObject options)
      throws JSONException, OrtException {
    if (options.length() == 0) return classifier.predict(text);
    float threshold = (float) options.optDouble("threshold", classifier.bundle.threshold);
    List<String> only = classifier.bundle.intents;
    if (options.has("only")) {
      JSONArray names = options.getJSONArray("only");
      only = new ArrayList<>();
      for (int at = 0; at < names.length(); at++) only.add(names.getString(at));
    }
    return classifier.predict(text, threshold, only);
  }
}
