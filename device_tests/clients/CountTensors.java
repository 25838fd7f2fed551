import com.sun.jdi.Bootstrap;
import com.sun.jdi.Method;
import com.sun.jdi.VirtualMachine;
import com.sun.jdi.connect.Connector;
import com.sun.jdi.connect.LaunchingConnector;
import com.sun.jdi.event.BreakpointEvent;
import com.sun.jdi.event.ClassPrepareEvent;
import com.sun.jdi.event.Event;
import com.sun.jdi.event.EventSet;
import com.sun.jdi.event.VMDisconnectEvent;
import com.sun.jdi.request.ClassPrepareRequest;
import com.sun.jdi.request.EventRequest;
import com.sun.jdi.request.EventRequestManager;
import java.io.OutputStream;
import java.util.Map;

/**
 * Runs Play under the JDK's debugger, with the class path in its argument. After Play's output it
 * prints how many native tensors were made, and how many were closed.
 */
final class CountTensors {
  public static void main(String[] arguments) throws Exception {
    LaunchingConnector launcher = Bootstrap.virtualMachineManager().defaultConnector();
    Map<String, Connector.Argument> settings = launcher.defaultArguments();
    settings.get("options").setValue("-cp \"" + arguments[0] + "\"");
    settings.get("main").setValue("Play");
    VirtualMachine machine = launcher.launch(settings);
    try (OutputStream steps = machine.process().getOutputStream()) {
      System.in.transferTo(steps);
    }
    EventRequestManager requests = machine.eventRequestManager();
    ClassPrepareRequest loading = requests.createClassPrepareRequest();
    loading.addClassFilter("ai.onnxruntime.OnnxTensor*");
    loading.enable();

    int made = 0, closed = 0;
    while (true) {
      EventSet events = machine.eventQueue().remove();
      for (Event event : events) {
        if (event instanceof ClassPrepareEvent) {
          for (Method method : ((ClassPrepareEvent) event).referenceType().methods()) {
            watch(method, requests);
          }
        } else if (event instanceof BreakpointEvent) {
          if (event.request().getProperty("makes") != null) made++;
          else closed++;
        } else if (event instanceof VMDisconnectEvent) {
          machine.process().getInputStream().transferTo(System.out);
          System.out.println("[" + made + ", " + closed + "]");
          return;
        }
      }
      events.resume();
    }
  }

  /** Every tensor passes through the one constructor of OnnxTensorLike. */
  private static void watch(Method method, EventRequestManager requests) {
    String owner = method.declaringType().name();
    boolean makes = owner.endsWith(".OnnxTensorLike") && method.isConstructor();
    boolean closes = owner.endsWith(".OnnxTensor") && method.name().equals("close");
    if (method.isNative() || !(makes || closes)) return;
    EventRequest breakpoint = requests.createBreakpointRequest(method.location());
    breakpoint.putProperty("makes", makes ? true : null);
    breakpoint.setSuspendPolicy(EventRequest.SUSPEND_NONE);
    breakpoint.enable();
  }
}
