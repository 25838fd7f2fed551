package edgecll.sample;

import ai.onnxruntime.OrtException;
import android.app.Activity;
import android.os.Bundle;
import android.widget.Button;
import android.widget.EditText;
import android.widget.LinearLayout;
import android.widget.ScrollView;
import android.widget.TextView;
import edgecll.Classifier;
import edgecll.Command;
import edgecll.Slot;
import java.io.File;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.List;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;

/** Shows the commands in a sentence, and lets the user correct, teach and forget it. */
public final class MainActivity extends Activity {
  /** What a button does. It runs on the worker, and returns what to show. */
  private interface Action {
    String run(String text, String intent) throws IOException, OrtException;
  }

  private final ExecutorService worker = Executors.newSingleThreadExecutor();
  private Classifier classifier; // Only the worker touches it.
  private LinearLayout column;
  private EditText sentenceField, intentField;
  private TextView output;

  @Override
  protected void onCreate(Bundle state) {
    super.onCreate(state);
    column = new LinearLayout(this);
    column.setOrientation(LinearLayout.VERTICAL);
    sentenceField = addField("A sentence; to teach a slot, write [Anna](contact)");
    addButton("Ask", (text, intent) -> commands(text));
    output = new TextView(this);
    column.addView(output);
    intentField = addField("Its intent, or nothing for no intent");
    addButton("Correct", (text, intent) -> saved(classifier.correct(text, intent).dropped));
    addButton("Teach", (text, intent) -> saved(classifier.learn(intent, text).dropped));
    addButton("Forget", (text, intent) -> "Examples forgotten: " + classifier.forget(text));
    ScrollView page = new ScrollView(this);
    page.setFitsSystemWindows(true);
    page.addView(column);
    setContentView(page);
    start((text, intent) -> intents());
  }

  @Override
  protected void onDestroy() {
    // The worker first finishes any lesson that is waiting.
    worker.submit(
        () -> {
          if (classifier != null) classifier.close();
          return null;
        });
    worker.shutdown();
    super.onDestroy();
  }

  private void start(Action action) {
    String text = sentenceField.getText().toString();
    String intent = intentField.getText().toString().trim();
    worker.execute(
        () -> {
          String shown = attempt(action, text, intent.isEmpty() ? null : intent);
          runOnUiThread(() -> output.setText(shown));
        });
  }

  private String attempt(Action action, String text, String intent) {
    try {
      if (classifier == null) {
        File personal = new File(getFilesDir(), "personal.jsonl");
        classifier = new Classifier(name -> getAssets().open("bundle/" + name), personal);
      }
      return action.run(text, intent);
    } catch (IOException | UncheckedIOException | OrtException | IllegalArgumentException error) {
      return error.getMessage();
    }
  }

  private String intents() throws IOException, OrtException {
    String known = "Intents: " + classifier.intents();
    List<String> missing = classifier.missing();
    return missing.isEmpty() ? known : known + "\nNo longer in this app: " + missing;
  }

  private String commands(String text) throws OrtException {
    StringBuilder lines = new StringBuilder();
    for (Command command : classifier.predict(text).commands) {
      lines.append(command.intent).append('\n');
      for (Slot slot : command.slots) {
        Object value = slot.value == null ? slot.text : slot.value;
        lines.append("  ").append(slot.name).append(" = ").append(value).append('\n');
      }
    }
    return lines.length() == 0 ? "No intent" : lines.toString().trim();
  }

  private static String saved(List<String> dropped) {
    return dropped.isEmpty() ? "Saved" : "Saved, in place of " + dropped;
  }

  private EditText addField(String hint) {
    EditText field = new EditText(this);
    field.setHint(hint);
    column.addView(field);
    return field;
  }

  private void addButton(String label, Action action) {
    Button button = new Button(this);
    button.setText(label);
    button.setOnClickListener(view -> start(action));
    column.addView(button);
  }
}
