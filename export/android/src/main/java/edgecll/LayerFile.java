package edgecll;

import ai.onnxruntime.OrtException;
import java.io.File;
import java.io.FileInputStream;
import java.io.FileOutputStream;
import java.io.IOException;
import java.io.RandomAccessFile;
import java.nio.ByteBuffer;
import java.nio.CharBuffer;
import java.nio.charset.CharsetDecoder;
import java.nio.charset.StandardCharsets;
import java.util.List;

/**
 * The file that holds a layer. It is only ever replaced whole, so reading it needs no lock.
 *
 * <p>Beside it lie NAME.lock, which stays empty, and NAME.tmp while a layer is being saved.
 */
final class LayerFile {
  interface Work<T> {
    T run() throws IOException, OrtException;
  }

  private final File file, draft, lock;

  // The system's lock belongs to a whole process, so threads take turns first. An interned string
  // is the same object for every Classifier on this file, whichever class loader made it.
  private final String turn;

  LayerFile(File given) throws IOException {
    file = given.getCanonicalFile();
    draft = new File(file.getPath() + ".tmp");
    lock = new File(file.getPath() + ".lock");
    turn = ("edgecll " + file.getPath()).intern();
  }

  /** Returns what is saved. A file that does not exist yet is an empty layer. */
  byte[] read() throws IOException {
    if (!file.exists()) return new byte[0];
    try {
      return BundleFiles.readAll(new FileInputStream(file));
    } catch (IOException error) {
      throw new IOException("cannot read the personal layer: " + error.getMessage(), error);
    }
  }

  /** Returns the examples in what was read. The lines of {@code known} ones are not parsed. */
  List<Example> parse(byte[] content, List<Example> known) throws IOException {
    CharBuffer buffer = CharBuffer.allocate(content.length);
    CharsetDecoder decoder = StandardCharsets.UTF_8.newDecoder();
    boolean isBroken = decoder.decode(ByteBuffer.wrap(content), buffer, true).isError();
    String text = new String(buffer.array(), 0, buffer.position());
    if (isBroken) throw damaged("line " + ExampleLines.split(text).size() + ": not UTF-8 text");
    try {
      return ExampleLines.read(text, known);
    } catch (IllegalArgumentException error) {
      throw damaged(error.getMessage());
    }
  }

  IOException damaged(String problem) {
    return new IOException(
        "the personal layer "
            + file
            + " is damaged, and has been left as it is; mend it or move it away: "
            + problem);
  }

  /** Does some work while no other thread or process does. A kill releases the lock. */
  <T> T locked(Work<T> work) throws IOException, OrtException {
    synchronized (turn) {
      try (RandomAccessFile held = takeLock()) {
        draft.delete(); // A kill can have left one, with text that is about to be forgotten.
        return work.run();
      }
    }
  }

  /** Removes what a kill has left half saved. */
  void tidy() throws OrtException {
    try {
      if (draft.exists()) locked(() -> null);
    } catch (IOException readOnly) {
      // The layer can still answer, and a lesson will report this.
    }
  }

  /** Replaces the file, or else leaves it as it was. Call it with the lock. */
  void save(byte[] content) throws IOException {
    try {
      try (FileOutputStream output = new FileOutputStream(draft)) {
        draft.setReadable(false, false);
        draft.setReadable(true, true); // By its owner alone
        output.write(content);
        output.getFD().sync();
      }
      if (!draft.renameTo(file)) throw new IOException("the file cannot be replaced");
    } catch (IOException error) {
      draft.delete();
      throw notSaved(error);
    }
  }

  private RandomAccessFile takeLock() throws IOException {
    RandomAccessFile held = null;
    try {
      file.getParentFile().mkdirs();
      held = new RandomAccessFile(lock, "rw");
      held.getChannel().lock();
      return held;
    } catch (IOException error) {
      if (held != null) held.close();
      throw notSaved(error);
    }
  }

  private IOException notSaved(IOException error) {
    String cause = error.getMessage() == null ? error.toString() : error.getMessage();
    return new IOException(
        "cannot save the personal layer "
            + file
            + ": "
            + cause
            + "; nothing has changed, so check the free space and the folder, and try again",
        error);
  }
}
