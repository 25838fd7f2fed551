package edgecll;

import java.text.Normalizer;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;

/** WordPiece by the manifest's rules; docs/bundle.md gives the steps. It needs the JDK alone. */
public final class Tokenizer {
  private static final char LETTER = 'l';
  private static final char DROPPED = 'd';
  private static final char ALONE = 'a';

  /** The manifest's {@code wordpiece}, and its {@code max_tokens}. */
  static final class Rules {
    boolean lowercase, decompose;
    int first, last, unknown, longestWord, maxTokens;
    String prefix, kinds;
    int[] starts;
    final Map<String, String> replacements = new HashMap<>();
  }

  private final Rules rules;
  private final Map<String, Integer> vocabulary;

  Tokenizer(Rules rules, Map<String, Integer> vocabulary) {
    this.rules = rules;
    this.vocabulary = vocabulary;
  }

  /** A token's id, with where its word starts and ends in the text. */
  static final class Token {
    final int id, start, end;

    Token(int id, int start, int end) {
      this.id = id;
      this.start = start;
      this.end = end;
    }
  }

  /** The word that is being read. */
  private static final class Word {
    final StringBuilder letters = new StringBuilder();
    // For each char of `letters`, the place in the text after the character that it came from
    final List<Integer> ends = new ArrayList<>();
    int start;

    void add(int code, int from, int to) {
      if (letters.length() == 0) start = from;
      letters.appendCodePoint(code);
      while (ends.size() < letters.length()) ends.add(to);
    }

    /** An accent that follows its letter is dropped, and is still part of the word in the text. */
    void addAccent(int from, int to) {
      int last = ends.size() - 1;
      if (last >= 0 && ends.get(last) == from) ends.set(last, to);
    }
  }

  /** The model's {@code input_ids} for one utterance, cut at its length. */
  public long[] encode(String text) {
    return ids(tokens(text));
  }

  static long[] ids(List<Token> tokens) {
    long[] ids = new long[tokens.size()];
    for (int at = 0; at < ids.length; at++) ids[at] = tokens.get(at).id;
    return ids;
  }

  List<Token> tokens(String text) {
    int room = rules.maxTokens - 1; // The last token comes after these.
    List<Token> tokens = new ArrayList<>();
    tokens.add(new Token(rules.first, 0, 0));
    Word word = new Word();
    for (int at = 0; at < text.length() && tokens.size() < room; ) {
      int end = text.offsetByCodePoints(at, 1);
      String normal = normalize(text.substring(at, end));
      for (int part = 0; part < normal.length(); part = normal.offsetByCodePoints(part, 1)) {
        int code = normal.codePointAt(part);
        char kind = kind(code);
        if (kind != LETTER && kind != DROPPED) endWord(word, tokens);
        if (kind == LETTER || kind == ALONE) word.add(code, at, end);
        if (kind == ALONE) endWord(word, tokens);
        if (kind == DROPPED && code >= 0x300 && code <= 0x36f) word.addAccent(at, end);
      }
      at = end;
    }
    endWord(word, tokens);
    tokens.add(new Token(rules.last, text.length(), text.length()));
    return tokens;
  }

  private String normalize(String character) {
    String plain = rules.replacements.getOrDefault(character, character);
    String parts = rules.decompose ? Normalizer.normalize(plain, Normalizer.Form.NFD) : plain;
    return rules.lowercase ? parts.toLowerCase(Locale.ROOT) : parts;
  }

  private char kind(int code) {
    int found = Arrays.binarySearch(rules.starts, code);
    return rules.kinds.charAt(found >= 0 ? found : -found - 2);
  }

  /** Adds as many of the word's pieces as fit. A word that is cut off ends with the last one. */
  private void endWord(Word word, List<Token> tokens) {
    List<Token> pieces = pieces(word);
    int kept = Math.min(pieces.size(), rules.maxTokens - 1 - tokens.size());
    for (Token piece : pieces.subList(0, kept)) {
      tokens.add(new Token(piece.id, word.start, pieces.get(kept - 1).end));
    }
    word.letters.setLength(0);
    word.ends.clear();
  }

  /** Returns the word's pieces, each with its own end in the text. */
  private List<Token> pieces(Word word) {
    String letters = word.letters.toString();
    if (letters.codePointCount(0, letters.length()) > rules.longestWord) return unknown(word);
    List<Token> pieces = new ArrayList<>();
    for (int start = 0, end = letters.length(); start < letters.length(); ) {
      Integer id = vocabulary.get((start > 0 ? rules.prefix : "") + letters.substring(start, end));
      if (id != null) {
        pieces.add(new Token(id, word.start, word.ends.get(end - 1)));
        start = end;
        end = letters.length();
      } else {
        end = letters.offsetByCodePoints(end, -1);
        if (end == start) return unknown(word);
      }
    }
    return pieces;
  }

  private List<Token> unknown(Word word) {
    return Arrays.asList(new Token(rules.unknown, word.start, word.ends.get(word.ends.size() - 1)));
  }
}
