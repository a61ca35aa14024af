import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import org.apache.kafka.common.config.ConfigDef;
import org.apache.kafka.connect.connector.Task;
import org.apache.kafka.connect.data.Schema;
import org.apache.kafka.connect.source.SourceConnector;
import org.apache.kafka.connect.source.SourceRecord;
import org.apache.kafka.connect.source.SourceTask;

/** A Kafka Connect source that follows the lines of `file` into `topic`. Only Connect remembers how far it got. */
public final class LineSource extends SourceConnector {
  private Map<String, String> settings;

  @Override
  public String version() {
    return "1";
  }

  @Override
  public ConfigDef config() {
    return new ConfigDef()
        .define("file", ConfigDef.Type.STRING, ConfigDef.Importance.HIGH, "The file to follow.")
        .define("topic", ConfigDef.Type.STRING, ConfigDef.Importance.HIGH, "Where its lines go.");
  }

  @Override
  public void start(Map<String, String> given) {
    settings = given;
  }

  @Override
  public Class<? extends Task> taskClass() {
    return Reader.class;
  }

  @Override
  public List<Map<String, String>> taskConfigs(int most) {
    return List.of(settings);
  }

  @Override
  public void stop() {}

  public static final class Reader extends SourceTask {
    private Map<String, String> source;
    private String topic;
    private int linesRead;

    @Override
    public String version() {
      return "1";
    }

    @Override
    public void start(Map<String, String> settings) {
      source = Map.of("file", settings.get("file"));
      topic = settings.get("topic");
      Map<String, Object> stored = context.offsetStorageReader().offset(source);
      linesRead = stored == null ? 0 : ((Number) stored.get("lines")).intValue();
    }

    @Override
    public List<SourceRecord> poll() throws InterruptedException {
      Thread.sleep(100);
      List<String> lines = lines();
      List<SourceRecord> records = new ArrayList<>();
      for (String line : lines.subList(linesRead, lines.size())) {
        records.add(new SourceRecord(source, Map.of("lines", ++linesRead), topic, Schema.STRING_SCHEMA, line));
      }
      return records;
    }

    private List<String> lines() {
      try {
        return Files.readAllLines(Path.of(source.get("file")));
      } catch (IOException error) {
        throw new UncheckedIOException(error);
      }
    }

    @Override
    public void stop() {}
  }
}
