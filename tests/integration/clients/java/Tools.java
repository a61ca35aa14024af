import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.databind.ObjectMapper;
import java.io.BufferedReader;
import java.io.ByteArrayOutputStream;
import java.io.InputStreamReader;
import java.io.PrintStream;
import java.lang.reflect.InvocationTargetException;
import java.util.Arrays;
import java.util.Map;
import org.apache.kafka.common.utils.internals.Exit;

/**
 * Runs many of Kafka's tools in one JVM. Each line of standard input is a JSON array of a class and its arguments,
 * and is answered with the tool's exit status and what it printed.
 */
public final class Tools {
  private static final ObjectMapper JSON = new ObjectMapper();

  /** Unwinds a tool in place of ending the JVM. */
  private static final class Exited extends Error {
    private static final long serialVersionUID = 1;
  }

  /** The running tool's first status: it may catch Exited and exit again. */
  private static Integer status;

  private Tools() {}

  public static void main(String[] unused) throws Exception {
    PrintStream answers = System.out;
    Exit.setExitProcedure(
        (code, message) -> {
          if (status == null) status = code;
          throw new Exited();
        });
    BufferedReader commands = new BufferedReader(new InputStreamReader(System.in, UTF_8));
    for (String line = commands.readLine(); line != null; line = commands.readLine()) {
      answers.println(JSON.writeValueAsString(run(JSON.readValue(line, String[].class))));
    }
  }

  private static Map<String, Object> run(String[] command) throws ReflectiveOperationException {
    ByteArrayOutputStream out = new ByteArrayOutputStream();
    ByteArrayOutputStream err = new ByteArrayOutputStream();
    System.setOut(new PrintStream(out, true, UTF_8));
    System.setErr(new PrintStream(err, true, UTF_8));
    status = null;
    try {
      Object arguments = Arrays.copyOfRange(command, 1, command.length);
      Class.forName(command[0]).getMethod("main", String[].class).invoke(null, arguments);
    } catch (InvocationTargetException thrown) {
      if (status == null) {
        thrown.getCause().printStackTrace();
        status = 1;
      }
    }
    return Map.of("status", status == null ? 0 : status, "out", out.toString(UTF_8), "err", err.toString(UTF_8));
  }
}
