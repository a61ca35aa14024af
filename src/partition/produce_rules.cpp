#include "daftar/partition/produce_rules.h"

namespace daftar::partition {

record::ProduceRules produce_rules(const config::TopicConfig& config, Timestamp now) {
  record::ProduceRules rules{
      .max_batch_bytes = static_cast<std::size_t>(config.max_message_bytes),
      .max_inflated_bytes = static_cast<std::size_t>(config.max_decompressed_message_bytes),
      .require_keys = config.cleanup_policy.compact,
      .now = now,
      .log_append_time = config.message_timestamp_type == config::TimestampType::kLogAppendTime,
      .before_max_ms = config.message_timestamp_before_max_ms,
      .after_max_ms = config.message_timestamp_after_max_ms};
  const auto recompress = [&](record::Codec codec, std::int64_t level = 0) {
    rules.target_codec = codec;
    rules.level = static_cast<int>(level);
  };
  switch (config.compression_type) {
    case config::Compression::kProducer:
      break;
    case config::Compression::kUncompressed:
      recompress(record::Codec::kNone);
      break;
    case config::Compression::kGzip:
      recompress(record::Codec::kGzip, config.compression_gzip_level);
      break;
    case config::Compression::kSnappy:
      recompress(record::Codec::kSnappy);
      break;
    case config::Compression::kLz4:
      recompress(record::Codec::kLz4, config.compression_lz4_level);
      break;
    case config::Compression::kZstd:
      recompress(record::Codec::kZstd, config.compression_zstd_level);
      break;
  }
  return rules;
}

}  // namespace daftar::partition
