package edgecll;

import java.util.List;

/** What teaching did to a personal layer. It has been saved. */
public final class Lesson {
  /** How many sentences were new, took the place of an earlier example, or changed nothing. */
  public final int added, changed, unchanged;

  /** The sentences that a full layer gave up, with their markup. */
  public final List<String> dropped;

  Lesson(int added, int changed, int unchanged, List<String> dropped) {
    this.added = added;
    this.changed = changed;
    this.unchanged = unchanged;
    this.dropped = dropped;
  }
}
