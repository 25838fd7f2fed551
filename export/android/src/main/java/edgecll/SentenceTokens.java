package edgecll;

import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.WeakHashMap;

/** The tokens of a layer's sentences, each worked out once. It is for one thread at a time. */
final class SentenceTokens {
  private final Tokenizer tokenizer;
  private final Set<Integer> stops;
  private final Map<Sentence, List<Tokenizer.Token>> known = new WeakHashMap<>();

  SentenceTokens(Tokenizer tokenizer, Set<Integer> stops) {
    this.tokenizer = tokenizer;
    this.stops = stops;
  }

  List<Tokenizer.Token> of(Sentence sentence) {
    return known.computeIfAbsent(sentence, key -> tokenizer.tokens(key.text));
  }

  /** Returns what two sentences share if they are the same: their ids, without final stops. */
  List<Integer> identity(Sentence sentence) {
    return identity(of(sentence));
  }

  List<Integer> identity(String literal) {
    return identity(tokenizer.tokens(literal));
  }

  private List<Integer> identity(List<Tokenizer.Token> tokens) {
    List<Integer> ids = new ArrayList<>();
    for (Tokenizer.Token token : tokens.subList(1, tokens.size() - 1)) ids.add(token.id);
    int end = ids.size();
    while (end > 0 && stops.contains(ids.get(end - 1))) end--;
    return end == 0 ? ids : ids.subList(0, end); // A sentence of stops alone keeps them.
  }
}
