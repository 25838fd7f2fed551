package edgecll;

import java.text.Normalizer;
import java.util.ArrayList;
import java.util.Collection;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;

/** The limits on what is taught, as in edge_cll/examples.py. */
final class Checks {
  static final int MAX_CHARACTERS = 10_000;
  private static final int MAX_NAME_CHARACTERS = 200;
  private static final int MAX_INTENTS_AN_EXAMPLE = 16;
  private static final int MAX_EXAMPLES = 10_000;
  private static final String NO_INTENT = "(no intent)";

  private Checks() {}

  static void count(int examples) {
    if (examples > MAX_EXAMPLES) {
      throw new IllegalArgumentException(
          examples + " examples are past the limit of 10,000; a personal layer keeps far fewer");
    }
  }

  static String text(String text) {
    if (text == null) throw new IllegalArgumentException("a sentence must be a string, not null");
    if (Text.length(text) > MAX_CHARACTERS) {
      throw new IllegalArgumentException(
          Text.quoted(text)
              + " is longer than the limit of 10,000 characters; give one utterance at a time");
    }
    if (text.codePoints().anyMatch(code -> Character.getType(code) == Character.SURROGATE)) {
      throw new IllegalArgumentException(
          Text.quoted(text) + " is not valid Unicode; it holds half of a surrogate pair");
    }
    return text;
  }

  /** Returns one example's intents, tidied and without repeats. */
  static List<String> intents(Collection<String> given) {
    Set<String> names = new LinkedHashSet<>();
    for (String name : given) names.add(intentName(name));
    if (names.size() > MAX_INTENTS_AN_EXAMPLE) {
      throw new IllegalArgumentException(
          "an example has "
              + names.size()
              + " intents, past the limit of "
              + MAX_INTENTS_AN_EXAMPLE
              + "; split it into shorter examples");
    }
    return new ArrayList<>(names);
  }

  static String intentName(String name) {
    return name(name, "an intent", "lights_on");
  }

  static String slotName(String name) {
    return name(name, "a slot", "room");
  }

  /** Refuses a new intent that would print as no intent. A base that has one keeps it. */
  static void notReserved(Collection<String> names, Set<String> base) {
    if (names.contains(NO_INTENT) && !base.contains(NO_INTENT)) {
      throw new IllegalArgumentException(
          Text.quoted(NO_INTENT)
              + " stands for no intent, so it cannot name one;"
              + " choose another name, or teach such sentences with null as their intent");
    }
  }

  private static String name(String given, String owner, String sample) {
    if (given == null) throw new IllegalArgumentException(owner + "'s name must be a string");
    String name = Text.strip(given);
    if (name.isEmpty()) {
      throw new IllegalArgumentException(owner + "'s name is empty; give a name such as " + sample);
    }
    // Composing can make a name longer, and a saved name has to pass this check again.
    String composed = Normalizer.normalize(name, Normalizer.Form.NFC);
    boolean isLong = Math.max(Text.length(name), Text.length(composed)) > MAX_NAME_CHARACTERS;
    if (isLong || name.chars().anyMatch(Checks::breaksLine)) {
      throw new IllegalArgumentException(
          Text.quoted(name)
              + " cannot name "
              + owner
              + "; use one line of at most "
              + MAX_NAME_CHARACTERS
              + " characters, without tabs or control characters");
    }
    return text(composed);
  }

  private static boolean breaksLine(int code) {
    return Character.isISOControl(code) || code == 0x2028 || code == 0x2029;
  }
}
