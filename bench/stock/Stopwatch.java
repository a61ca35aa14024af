import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;
import org.apache.kafka.clients.consumer.ConsumerInterceptor;
import org.apache.kafka.clients.consumer.ConsumerRecords;
import org.apache.kafka.clients.consumer.OffsetAndMetadata;
import org.apache.kafka.clients.producer.ProducerInterceptor;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.clients.producer.RecordMetadata;
import org.apache.kafka.common.TopicPartition;

/**
 * Interceptors that time each record of one partition, since Kafka's tools give percentiles only in whole
 * milliseconds. The times are printed, in seconds, when the client closes.
 */
public abstract class Stopwatch implements ProducerInterceptor<byte[], byte[]> {
  /** Static, because a producer and a consumer each make an instance of their own. */
  private static final Queue<Long> SENT = new ConcurrentLinkedQueue<>();

  private final List<Double> latencies = new ArrayList<>();

  @Override
  public void configure(Map<String, ?> unused) {}

  @Override
  public ProducerRecord<byte[], byte[]> onSend(ProducerRecord<byte[], byte[]> record) {
    SENT.add(System.nanoTime());
    return record;
  }

  void arrived() {
    latencies.add((System.nanoTime() - SENT.remove()) / 1e9);
  }

  @Override
  public void close() {
    if (!latencies.isEmpty()) System.out.println("latencies: " + latencies);
  }

  /** From a send to its acknowledgement. */
  public static final class ToAck extends Stopwatch {
    @Override
    public void onAcknowledgement(RecordMetadata metadata, Exception failure) {
      if (failure == null) arrived();
    }
  }

  /** From a send until a consumer's poll has the record. */
  public static final class ToPoll extends Stopwatch implements ConsumerInterceptor<byte[], byte[]> {
    @Override
    public ConsumerRecords<byte[], byte[]> onConsume(ConsumerRecords<byte[], byte[]> records) {
      records.forEach(record -> arrived());
      return records;
    }

    @Override
    public void onCommit(Map<TopicPartition, OffsetAndMetadata> unused) {}
  }
}
