import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.concurrent.Future;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.clients.admin.NewTopic;
import org.apache.kafka.clients.admin.OffsetSpec;
import org.apache.kafka.clients.consumer.AcknowledgeType;
import org.apache.kafka.clients.consumer.ConsumerRebalanceListener;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.clients.consumer.CooperativeStickyAssignor;
import org.apache.kafka.clients.consumer.KafkaConsumer;
import org.apache.kafka.clients.consumer.KafkaShareConsumer;
import org.apache.kafka.clients.consumer.OffsetAndMetadata;
import org.apache.kafka.clients.consumer.SubscriptionPattern;
import org.apache.kafka.clients.producer.KafkaProducer;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.serialization.StringDeserializer;
import org.apache.kafka.common.serialization.StringSerializer;

/** The Java driver. harness/drivers.py says what a driver does. */
public final class Driver implements ConsumerRebalanceListener {
  private static final ObjectMapper JSON = new ObjectMapper();

  private final JsonNode job;
  private final String topic;
  private final String group;
  private final Map<String, Object> config = new HashMap<>();
  private volatile boolean stopping;

  private Driver(JsonNode job) {
    this.job = job;
    topic = job.get("topic").asText();
    group = job.path("group").asText();
    config.put("bootstrap.servers", job.get("brokers").asText());
    job.path("properties").properties().forEach(each -> config.put(each.getKey(), each.getValue().asText()));
  }

  public static void main(String[] arguments) throws Exception {
    Driver driver = new Driver(JSON.readTree(arguments[0]));
    switch (driver.job.get("op").asText()) {
      case "create" -> driver.create();
      case "produce" -> driver.produce();
      case "consume" -> driver.consume();
      case "work" -> driver.work();
      case "lag" -> driver.lag();
      case "rewind" -> driver.rewind();
      default -> throw new IllegalArgumentException(arguments[0]);
    }
  }

  private static void emit(String event, Object value) {
    System.out.println(JSON.valueToTree(Map.of(event, value)).toString());
  }

  private void create() throws Exception {
    try (Admin admin = Admin.create(config)) {
      var wanted = new NewTopic(topic, job.get("partitions").asInt(), job.get("replication").shortValue());
      admin.createTopics(List.of(wanted)).all().get();
    }
  }

  /** This producer is idempotent by default. */
  private void produce() throws Exception {
    config.put("compression.type", job.path("codec").asText("none"));
    try (var producer = new KafkaProducer<>(config, new StringSerializer(), new StringSerializer())) {
      List<Future<?>> sent = new ArrayList<>();
      for (JsonNode given : job.get("records")) {
        var record = new ProducerRecord<>(topic, given.get("key").asText(), given.get("value").asText());
        for (var header : given.path("headers").properties()) {
          record.headers().add(header.getKey(), header.getValue().asText().getBytes(UTF_8));
        }
        sent.add(producer.send(record));
      }
      for (Future<?> each : sent) {
        each.get();
      }
    }
  }

  private void consume() {
    config.put("group.id", group);
    config.put("auto.offset.reset", "earliest");
    if (job.path("cooperative").asBoolean()) {
      config.put("partition.assignment.strategy", CooperativeStickyAssignor.class.getName());
    }
    if (job.has("assignor")) {
      config.put("group.protocol", "consumer");
      config.put("group.remote.assignor", job.get("assignor").asText());
    }
    if (job.has("instance")) {
      config.put("group.instance.id", job.get("instance").asText());
    }
    finishOnSignal();
    try (var consumer = new KafkaConsumer<>(config, new StringDeserializer(), new StringDeserializer())) {
      if (job.path("regex").asBoolean()) {
        consumer.subscribe(new SubscriptionPattern(topic), this);
      } else {
        consumer.subscribe(List.of(topic), this);
      }
      while (!stopping) {
        consumer.poll(Duration.ofMillis(100)).forEach(record -> emit("record", contents(record)));
      }
    }
  }

  private void work() throws InterruptedException {
    config.put("group.id", group);
    config.put("share.acknowledgement.mode", "explicit");
    if (job.has("batch")) {
      config.put("max.poll.records", job.get("batch").asInt());
    }
    finishOnSignal();
    int left = job.path("limit").asInt(Integer.MAX_VALUE);
    try (var consumer = new KafkaShareConsumer<>(config, new StringDeserializer(), new StringDeserializer())) {
      emit("started", System.currentTimeMillis());
      consumer.subscribe(List.of(topic.split(",")));
      while (left > 0 && !stopping) {
        for (var record : consumer.poll(Duration.ofMillis(100))) {
          if (left > 0 && !stopping) {
            takeJob(consumer, record);
            left--;
          }
        }
      }
    }
  }

  private void takeJob(KafkaShareConsumer<String, String> consumer, ConsumerRecord<String, String> record)
      throws InterruptedException {
    Map<String, Object> taken = contents(record);
    taken.putAll(Map.of("topic", record.topic(), "partition", record.partition(), "offset", record.offset()));
    taken.putAll(Map.of("attempt", record.deliveryCount().orElseThrow(), "at", System.currentTimeMillis()));
    emit("job", taken);
    Thread.sleep(Math.round(1000 * job.path("seconds").asDouble()));
    String verdict = job.path("verdicts").path((String) taken.get("value")).asText("accept");
    consumer.acknowledge(record, AcknowledgeType.valueOf(verdict.toUpperCase(Locale.ROOT)));
    var outcomes = consumer.commitSync().values();
    if (!outcomes.isEmpty() && outcomes.stream().allMatch(Optional::isEmpty)) {
      taken.put("verdict", verdict);
      emit("done", taken);
    } else {
      System.err.println("not confirmed: " + outcomes);
    }
  }

  private void finishOnSignal() {
    Thread main = Thread.currentThread();
    Runtime.getRuntime().addShutdownHook(new Thread(() -> finish(main)));
  }

  private void finish(Thread main) {
    stopping = true;
    try {
      main.join();
    } catch (InterruptedException interrupted) {
      throw new IllegalStateException(interrupted);
    }
  }

  private static Map<String, Object> contents(ConsumerRecord<String, String> record) {
    Map<String, String> headers = new HashMap<>();
    record.headers().forEach(header -> headers.put(header.key(), new String(header.value(), UTF_8)));
    String key = Objects.toString(record.key(), "");
    return new HashMap<>(Map.of("key", key, "value", Objects.toString(record.value(), ""), "headers", headers));
  }

  @Override
  public void onPartitionsAssigned(Collection<TopicPartition> partitions) {
    emit("assigned", partitions.stream().map(TopicPartition::partition).toList());
  }

  @Override
  public void onPartitionsRevoked(Collection<TopicPartition> partitions) {
    emit("revoked", partitions.stream().map(TopicPartition::partition).toList());
  }

  private Map<TopicPartition, Long> listOffsets(Admin admin, OffsetSpec spec) throws Exception {
    Map<TopicPartition, OffsetSpec> wanted = new HashMap<>();
    for (var each : admin.describeTopics(List.of(topic)).allTopicNames().get().get(topic).partitions()) {
      wanted.put(new TopicPartition(topic, each.partition()), spec);
    }
    Map<TopicPartition, Long> found = new HashMap<>();
    admin.listOffsets(wanted).all().get().forEach((partition, info) -> found.put(partition, info.offset()));
    return found;
  }

  private void lag() throws Exception {
    try (Admin admin = Admin.create(config)) {
      var committed = admin.listConsumerGroupOffsets(group).partitionsToOffsetAndMetadata().get();
      long total = 0;
      for (var end : listOffsets(admin, OffsetSpec.latest()).entrySet()) {
        OffsetAndMetadata commit = committed.get(end.getKey());
        total += end.getValue() - (commit == null ? 0 : commit.offset());
      }
      emit("lag", total);
    }
  }

  private void rewind() throws Exception {
    OffsetSpec spec =
        job.has("timestamp") ? OffsetSpec.forTimestamp(job.get("timestamp").asLong()) : OffsetSpec.earliest();
    try (Admin admin = Admin.create(config)) {
      var ends = listOffsets(admin, OffsetSpec.latest());
      Map<TopicPartition, OffsetAndMetadata> targets = new HashMap<>();
      for (var found : listOffsets(admin, spec).entrySet()) {
        long offset = found.getValue() >= 0 ? found.getValue() : ends.get(found.getKey());
        targets.put(found.getKey(), new OffsetAndMetadata(offset));
      }
      admin.alterConsumerGroupOffsets(group, targets).all().get();
    }
  }
}
