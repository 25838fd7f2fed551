package edgecll;

import java.util.ArrayList;
import java.util.Collection;
import java.util.Collections;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;

/** What each call does to a layer, a list of examples, oldest first. It changes no list. */
final class LayerRules {
  /** The layer after a call, and what the call returns. */
  static final class Change<T> {
    final List<Example> examples;
    final T result;

    /** Those of the examples that the call teaches, which the encoder has to be able to read. */
    final List<Example> taught = new ArrayList<>();

    Change(List<Example> examples, T result) {
      this.examples = examples;
      this.result = result;
    }
  }

  private final Set<String> base;
  private final int memory;
  private final SentenceTokens tokens;

  LayerRules(List<String> base, int memory, SentenceTokens tokens) {
    this.base = new HashSet<>(base);
    this.memory = memory;
    this.tokens = tokens;
  }

  /** Adds examples. A plain one that comes from a file does not undo a correction. */
  Change<Lesson> teach(List<Example> layer, List<Example> taught, boolean isFile) {
    List<Example> all = new ArrayList<>(layer); // What is replaced becomes null.
    // A new encoder can make several saved lines one sentence.
    Map<List<Integer>, List<Integer>> placesOf = new HashMap<>();
    for (int at = 0; at < all.size(); at++) {
      placesOf.computeIfAbsent(identity(all.get(at)), key -> new ArrayList<>()).add(at);
    }
    Set<List<Integer>> sentences = new HashSet<>();
    int added = 0, changed = 0;
    for (Example example : taught) {
      Checks.notReserved(example.intents, base);
      List<Integer> identity = identity(example);
      sentences.add(identity);
      List<Integer> places = placesOf.getOrDefault(identity, Collections.emptyList());
      Example had = places.isEmpty() ? null : all.get(Collections.max(places));
      if (had != null && stays(had, example, isFile)) continue;
      if (had == null) added++;
      else changed++;
      for (int place : places) all.set(place, null);
      placesOf.put(identity, Collections.singletonList(all.size()));
      boolean isCorrection = example.correction || (had != null && had.correction);
      all.add(new Example(example.sentence, example.intents, isCorrection, example.shipped));
    }
    all.removeAll(Collections.singleton(null));

    Memory parted = new Memory(all, memory);
    List<String> dropped = new ArrayList<>();
    for (Example example : parted.dropped) dropped.add(example.sentence.markedUp());
    Lesson lesson = new Lesson(added, changed, taught.size() - added - changed, dropped);
    Change<Lesson> change = new Change<>(withShipped(parted.kept, ownNames(layer, taught)), lesson);
    for (Example example : change.examples) {
      if (sentences.contains(identity(example))) change.taught.add(example);
    }
    return change;
  }

  Change<Integer> forget(List<Example> layer, Collection<String> texts) {
    Set<List<Integer>> saved = new HashSet<>(), unwanted = new HashSet<>();
    for (Example example : layer) saved.add(identity(example));
    for (String text : texts) {
      List<Integer> identity = tokens.identity(withoutMarkup(Checks.text(text)));
      if (!saved.contains(identity)) identity = tokens.identity(text);
      if (!saved.contains(identity)) throw lacks("the sentence " + Text.quoted(text), "forgotten");
      unwanted.add(identity);
    }
    List<Example> kept = new ArrayList<>();
    for (Example example : layer) if (!unwanted.contains(identity(example))) kept.add(example);
    return new Change<>(withShipped(kept, Collections.emptySet()), layer.size() - kept.size());
  }

  Change<Integer> forgetIntent(List<Example> layer, String name) {
    int count = countWith(layer, name, "forgotten");
    List<Example> kept = new ArrayList<>();
    for (Example example : layer) {
      List<String> others = without(example.intents, Collections.singleton(name));
      if (others.equals(example.intents)) kept.add(example);
      else if (!others.isEmpty()) kept.add(example.withIntents(others));
    }
    return new Change<>(withShipped(kept, Collections.singleton(name)), count);
  }

  Change<Integer> forgetAll(List<Example> layer) {
    return new Change<>(Collections.emptyList(), layer.size());
  }

  Change<Integer> rename(List<Example> layer, String from, String to) {
    Checks.notReserved(Collections.singleton(to), base);
    int count = countWith(layer, from, "renamed");
    List<Example> moved = new ArrayList<>();
    for (Example example : layer) {
      Set<String> names = new LinkedHashSet<>();
      for (String name : example.intents) names.add(name.equals(from) ? to : name);
      boolean moves = example.intents.contains(from);
      moved.add(moves ? example.withIntents(new ArrayList<>(names)) : example);
    }
    return new Change<>(withShipped(moved, Collections.singleton(to)), count);
  }

  /** Returns the names that an earlier bundle had, and this one lacks. */
  Set<String> missing(List<Example> layer) {
    Set<String> missing = new LinkedHashSet<>();
    for (Example example : layer) missing.addAll(without(example.shipped, base));
    return missing;
  }

  /** Returns the examples as they are fitted: without missing intents, and each sentence once. */
  List<Example> toFit(List<Example> layer) {
    Set<String> missing = missing(layer);
    Map<List<Integer>, Example> latest = new LinkedHashMap<>();
    // A file that was copied into place can hold more than the memory, until the next lesson.
    for (Example example : new Memory(layer, memory).kept) {
      List<String> intents = without(example.intents, missing);
      // As no intent, a correction still stops the wrong answer that it was made for.
      if (intents.isEmpty() && !example.intents.isEmpty() && !example.correction) continue;
      List<Integer> identity = identity(example);
      latest.remove(identity);
      latest.put(identity, example.withIntents(intents));
    }
    return new ArrayList<>(latest.values());
  }

  private List<Integer> identity(Example example) {
    return tokens.identity(example.sentence);
  }

  /** Tells whether an example that the layer had stays as it is when its sentence is taught. */
  private static boolean stays(Example had, Example taught, boolean isFile) {
    if (taught.correction && !had.correction) return false;
    return (isFile && had.correction && !taught.correction) || had.teachesAs(taught);
  }

  /** Returns the names that the user has taught as their own, whatever a file lists as shipped. */
  private Set<String> ownNames(List<Example> layer, List<Example> taught) {
    Set<String> own = new HashSet<>(), missing = missing(layer);
    for (Example example : layer) own.addAll(without(example.intents, missing));
    for (Example example : taught) own.addAll(without(example.intents, example.shipped));
    return own;
  }

  /** Lists the base's intents as shipped, and the missing ones unless they are now {@code own}. */
  private List<Example> withShipped(List<Example> layer, Set<String> own) {
    Set<String> missing = missing(layer);
    missing.removeAll(own);
    List<Example> listed = new ArrayList<>();
    for (Example old : layer) {
      List<String> shipped = new ArrayList<>();
      for (String name : old.intents) {
        if (base.contains(name) || missing.contains(name)) shipped.add(name);
      }
      boolean isSame = shipped.equals(old.shipped);
      listed.add(isSame ? old : new Example(old.sentence, old.intents, old.correction, shipped));
    }
    return listed;
  }

  /** Broken markup is returned as it is, since an example may have it as plain text. */
  private static String withoutMarkup(String text) {
    try {
      return new Markup(text).text;
    } catch (IllegalArgumentException broken) {
      return text;
    }
  }

  /** Returns how many examples have an intent, and throws if none has. */
  private static int countWith(List<Example> layer, String name, String deed) {
    int count = 0;
    for (Example example : layer) if (example.intents.contains(name)) count++;
    if (count == 0) throw lacks("the intent " + Text.quoted(name), deed);
    return count;
  }

  private static IllegalArgumentException lacks(String subject, String deed) {
    return new IllegalArgumentException(
        "the personal layer does not have "
            + subject
            + "; what the bundle was taught cannot be "
            + deed
            + " from a layer");
  }

  private static List<String> without(List<String> names, Collection<String> unwanted) {
    List<String> rest = new ArrayList<>(names);
    rest.removeAll(unwanted);
    return rest;
  }
}
