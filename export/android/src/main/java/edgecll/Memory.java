package edgecll;

import java.util.ArrayList;
import java.util.Collection;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;

/** A layer's examples, parted into those that its fixed memory keeps and those that it drops. */
final class Memory {
  final List<Example> kept = new ArrayList<>();

  /** In the order in which they were dropped. */
  final List<Example> dropped = new ArrayList<>();

  /** Drops from the largest group of examples with the same intents, down to {@code size}. */
  Memory(List<Example> examples, int size) {
    Map<Set<String>, List<Integer>> groups = new HashMap<>();
    for (int at = 0; at < examples.size(); at++) {
      Set<String> intents = new HashSet<>(examples.get(at).intents);
      groups.computeIfAbsent(intents, key -> new ArrayList<>()).add(at);
    }
    if (groups.size() > size) {
      throw new IllegalArgumentException(
          "a personal layer keeps "
              + size
              + " examples, and each is the last one of its intents; forget an intent first");
    }
    boolean[] isDropped = new boolean[examples.size()];
    while (examples.size() - dropped.size() > size) {
      List<Integer> group = largest(groups.values());
      int place = group.remove(oldestPlain(group, examples));
      isDropped[place] = true;
      dropped.add(examples.get(place));
    }
    for (int at = 0; at < examples.size(); at++) if (!isDropped[at]) kept.add(examples.get(at));
  }

  /** Of groups that tie, it returns the one whose oldest example is oldest. */
  private static List<Integer> largest(Collection<List<Integer>> groups) {
    List<Integer> best = groups.iterator().next();
    for (List<Integer> group : groups) {
      boolean winsTie = group.size() == best.size() && group.get(0) < best.get(0);
      if (group.size() > best.size() || winsTie) best = group;
    }
    return best;
  }

  /** Returns the index in a group of its oldest plain example, or else of its oldest correction. */
  private static int oldestPlain(List<Integer> group, List<Example> examples) {
    for (int at = 0; at < group.size(); at++) {
      if (!examples.get(group.get(at)).correction) return at;
    }
    return 0;
  }
}
