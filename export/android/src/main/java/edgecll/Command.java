package edgecll;

import java.util.ArrayList;
import java.util.List;

/** One thing to do, which {@code text.substring(start, end)} asks for. */
public final class Command {
  public final String intent;

  /** The score of its intent. */
  public final float score;

  public final int start, end;

  /** In the order spoken. A name can come twice, as in "the hall and porch lights". */
  public final List<Slot> slots = new ArrayList<>();

  Command(String intent, float score, int start, int end) {
    this.intent = intent;
    this.score = score;
    this.start = start;
    this.end = end;
  }
}
