import java.time.Duration;
import java.util.Properties;
import org.apache.kafka.common.serialization.Serdes;
import org.apache.kafka.streams.KafkaStreams;
import org.apache.kafka.streams.StreamsBuilder;
import org.apache.kafka.streams.kstream.TimeWindows;

/**
 * A Kafka Streams application that counts each page's views a minute, exactly once. It reads pages as the values of
 * `views`, and writes each new count to `counts` under "PAGE@WINDOW START". Its arguments are the broker and a folder.
 */
public final class WindowedCount {
  private WindowedCount() {}

  public static void main(String[] arguments) {
    StreamsBuilder builder = new StreamsBuilder();
    builder
        .<String, String>stream("views")
        .groupBy((user, page) -> page)
        .windowedBy(TimeWindows.ofSizeAndGrace(Duration.ofMinutes(1), Duration.ofDays(1)))
        .count()
        .toStream((window, count) -> window.key() + "@" + window.window().start())
        .mapValues(count -> Long.toString(count))
        .to("counts");

    KafkaStreams streams = new KafkaStreams(builder.build(), config(arguments[0], arguments[1]));
    Runtime.getRuntime().addShutdownHook(new Thread(streams::close));
    streams.start();
  }

  private static Properties config(String brokers, String folder) {
    Properties config = new Properties();
    config.put("application.id", "page-views");
    config.put("bootstrap.servers", brokers);
    config.put("state.dir", folder);
    config.put("processing.guarantee", "exactly_once_v2");
    config.put("default.key.serde", Serdes.StringSerde.class);
    config.put("default.value.serde", Serdes.StringSerde.class);
    // Without a cache every count is sent, so a reader can tell that none was skipped or repeated.
    config.put("statestore.cache.max.bytes", 0);
    // A successor takes its killed predecessor's place without waiting out the session.
    config.put("group.instance.id", "only");
    return config;
  }
}
