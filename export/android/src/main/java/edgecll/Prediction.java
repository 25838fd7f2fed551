package edgecll;

import java.util.ArrayList;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

/** An answer. A score runs from 0 to 1 for its intent alone. */
public final class Prediction {
  private static final String[] REASONS = {null, "negated", "mentioned"};

  /** The chosen intents, best first. */
  public final List<String> intents = new ArrayList<>();

  /** The first of them, or null for no intent. */
  public final String intent;

  /** The score of {@code intent} or, if there is none, the best score. */
  public final float confidence;

  /** Every allowed intent's score: the chosen ones, and then the others, best first. */
  public final Map<String, Float> ranking = new LinkedHashMap<>();

  /** What to do, in the order spoken. An intent can come twice, with other slots. */
  public final List<Command> commands = new ArrayList<>();

  /** In the order spoken. */
  public final List<Withheld> withheld = new ArrayList<>();

  Prediction(List<String> names, boolean[] allowed, float[] scores, boolean[] selected) {
    List<Integer> order = new ArrayList<>();
    for (int at = 0; at < allowed.length; at++) if (allowed[at]) order.add(at);
    Collections.sort(
        order,
        (a, b) ->
            selected[a] == selected[b] ? Float.compare(scores[b], scores[a]) : selected[a] ? -1 : 1);
    for (int at : order) {
      ranking.put(names.get(at), scores[at]);
      if (selected[at]) intents.add(names.get(at));
    }
    intent = intents.isEmpty() ? null : intents.get(0);
    confidence = order.isEmpty() ? 0 : scores[order.get(0)];
  }

  /** Fills {@code withheld} from the model's output of that name. */
  void withhold(List<String> names, long[][] rows, List<Tokenizer.Token> tokens) {
    for (int at = 0; at < rows.length; at++) {
      int reason = (int) rows[at][0], first = (int) rows[at][1], after = (int) rows[at][2];
      if (reason == 0) continue;
      int start = tokens.get(first).start, end = tokens.get(after - 1).end;
      withheld.add(new Withheld(names.get(at), REASONS[reason], start, end));
    }
    Collections.sort(withheld, (a, b) -> a.start - b.start);
  }
}
