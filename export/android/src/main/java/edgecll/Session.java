package edgecll;

import ai.onnxruntime.OrtEnvironment;
import ai.onnxruntime.OrtException;
import ai.onnxruntime.OrtSession;
import java.util.Set;

/** One model on ONNX Runtime. */
final class Session implements AutoCloseable {
  private final OrtSession.SessionOptions options;
  private final OrtSession session;

  Session(byte[] model) throws OrtException {
    OrtEnvironment runtime = OrtEnvironment.getEnvironment();
    runtime.setTelemetry(false);
    options = new OrtSession.SessionOptions();
    try {
      // Threads that spin between queries drain a battery.
      options.addConfigEntry("session.force_spinning_stop", "1");
      session = runtime.createSession(model, options);
    } catch (OrtException error) {
      options.close();
      throw error;
    }
  }

  /** Returns every output. */
  OrtSession.Result run(Inputs inputs) throws OrtException {
    return session.run(inputs.tensors);
  }

  OrtSession.Result run(Inputs inputs, Set<String> outputs) throws OrtException {
    return session.run(inputs.tensors, outputs);
  }

  @Override
  public void close() throws OrtException {
    session.close();
    options.close(); // ONNX Runtime asks that they outlive the session.
  }
}
