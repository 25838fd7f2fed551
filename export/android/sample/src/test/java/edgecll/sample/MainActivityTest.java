package edgecll.sample;

import static org.junit.Assert.assertEquals;
import static org.junit.Assert.assertTrue;

import android.view.View;
import android.view.ViewGroup;
import android.widget.Button;
import android.widget.TextView;
import java.io.File;
import java.io.FileOutputStream;
import java.io.IOException;
import org.junit.After;
import org.junit.Before;
import org.junit.Test;
import org.junit.runner.RunWith;
import org.robolectric.Robolectric;
import org.robolectric.RobolectricTestRunner;
import org.robolectric.RuntimeEnvironment;
import org.robolectric.android.controller.ActivityController;
import org.robolectric.annotation.Config;
import org.robolectric.util.Scheduler;

/** Uses the sample on Android 7, with a bundle of docs/examples.jsonl in its assets. */
@RunWith(RobolectricTestRunner.class)
@Config(sdk = 24, manifest = "src/main/AndroidManifest.xml")
public final class MainActivityTest {
  private static final int SENTENCE = 0, OUTPUT = 2, INTENT = 3; // Places in the column
  private static final int PATIENCE_MILLISECONDS = 120_000;
  private ActivityController<MainActivity> screen;
  private Scheduler mainThread;

  @Before
  public void holdTheMainThread() {
    mainThread = Robolectric.getForegroundThreadScheduler();
    mainThread.pause();
  }

  @After
  public void close() {
    screen.pause().stop().destroy();
  }

  @Test
  public void aTaughtIntentIsAnsweredWithItsSlotAfterARestart() throws InterruptedException {
    open();
    assertEquals("No intent", press("Ask", "water the roses", ""));
    for (String plant : new String[] {"tomatoes", "lawn", "ferns"}) {
      assertEquals("Saved", press("Teach", "water the [" + plant + "](plant)", "water"));
    }
    close();
    assertTrue(open().endsWith(", water]"));
    assertEquals("water\n  plant = roses", press("Ask", "water the roses", ""));
  }

  @Test
  public void aCorrectionHoldsUntilItIsForgotten() throws InterruptedException {
    open();
    assertEquals("play_music", press("Ask", "play some jazz music", ""));
    assertEquals("Saved", press("Correct", "play some jazz music", ""));
    assertEquals("No intent", press("Ask", "play some jazz music", ""));
    assertEquals("Examples forgotten: 1", press("Forget", "play some jazz music", ""));
    assertEquals("play_music", press("Ask", "play some jazz music", ""));
  }

  @Test
  public void brokenMarkupIsExplained() throws InterruptedException {
    open();
    assertTrue(press("Teach", "call [Anna](contact", "call").contains("closing parenthesis"));
  }

  @Test
  public void aDamagedLayerIsExplained() throws IOException, InterruptedException {
    File layer = new File(RuntimeEnvironment.application.getFilesDir(), "personal.jsonl");
    try (FileOutputStream file = new FileOutputStream(layer)) {
      file.write('{');
    }
    assertTrue(open().contains("is damaged"));
  }

  private String open() throws InterruptedException {
    screen = Robolectric.buildActivity(MainActivity.class).setup();
    return awaitOutput();
  }

  private String press(String label, String sentence, String intent) throws InterruptedException {
    view(SENTENCE).setText(sentence);
    view(INTENT).setText(intent);
    view(OUTPUT).setText("");
    for (int at = 0; at < column().getChildCount(); at++) {
      View child = column().getChildAt(at);
      if (child instanceof Button && label.contentEquals(view(at).getText())) child.performClick();
    }
    assertEquals("The main thread must not do the work", 0, view(OUTPUT).length());
    return awaitOutput();
  }

  private String awaitOutput() throws InterruptedException {
    for (int waited = 0; view(OUTPUT).length() == 0; waited += 10) {
      assertTrue("The worker has not answered", waited < PATIENCE_MILLISECONDS);
      Thread.sleep(10);
      mainThread.advanceToLastPostedRunnable();
    }
    return view(OUTPUT).getText().toString();
  }

  private TextView view(int place) {
    return (TextView) column().getChildAt(place);
  }

  private ViewGroup column() {
    ViewGroup content = (ViewGroup) screen.get().findViewById(android.R.id.content);
    return (ViewGroup) ((ViewGroup) content.getChildAt(0)).getChildAt(0);
  }
}
