#include <algorithm>
#include <array>
#include <vector>

#include "daftar/config/settings.h"

// The broker settings of Apache Kafka 4.4 that have no row of their own.
namespace daftar::config {
namespace {

constexpr std::string_view kListeners = "use `listeners` at the top level of the file, or --listen";
constexpr std::string_view kAdvertise =
    "give the listener an `advertise`, under `listeners` at the top level of the file";
constexpr std::string_view kDataDir = "use `data_dir` at the top level of the file, or --data-dir";
constexpr std::string_view kTls = "for TLS, give the listener a `tls`, with PEM files";
constexpr std::string_view kSasl = "give the listener a `sasl`, and put `users` at the top level of the file";
constexpr std::string_view kNoTokens = "there are no delegation tokens";
constexpr std::string_view kAcls = "put `acls` at the top level of the file, or set `daftar.acls.enable`";
constexpr std::string_view kNoPlugins = "Java plug-ins cannot be loaded, so nothing would enforce it";

constexpr auto kRefused = std::to_array<RefusedKey>({
    {"listeners", kListeners},
    {"advertised.listeners", kAdvertise},
    {"listener.*", kListeners},
    {"log.dir", kDataDir},
    {"log.dirs", kDataDir},
    {"metadata.log.dir", kDataDir},
    {"ssl.*", kTls},
    {"sasl.*", kSasl},
    {"delegation.token.*", kNoTokens},
    {"principal.builder.class", kNoPlugins},
    {"authorizer.class.name", kAcls},
    {"create.topic.policy.class.name", kNoPlugins},
    {"alter.config.policy.class.name", kNoPlugins},
    {"client.quota.callback.class", kNoPlugins},
});

constexpr auto kBooleans = std::to_array<std::string_view>({
    "auto.leader.rebalance.enable",
    "controlled.shutdown.enable",
    "controller.quorum.auto.join.enable",
    "follower.fetch.last.tiered.offset.enable",
    "group.streams.assignor.offload.enable",
    "log.cleaner.enable",
    "remote.log.storage.system.enable",
    "transaction.partition.verification.enable",
    "transaction.two.phase.commit.enable",
    "unstable.api.versions.enable",
    "unstable.feature.versions.enable",
});

constexpr auto kShorts = std::to_array<std::string_view>({
    "offsets.topic.replication.factor",
    "sasl.login.refresh.buffer.seconds",
    "sasl.login.refresh.min.period.seconds",
    "share.coordinator.state.topic.min.isr",
    "share.coordinator.state.topic.replication.factor",
    "transaction.state.log.replication.factor",
});

constexpr auto kInts = std::to_array<std::string_view>({
    "add.partitions.to.txn.retry.backoff.max.ms",
    "add.partitions.to.txn.retry.backoff.ms",
    "alter.log.dirs.replication.quota.window.num",
    "alter.log.dirs.replication.quota.window.size.seconds",
    "background.threads",
    "broker.heartbeat.interval.ms",
    "broker.session.timeout.ms",
    "controller.quorum.append.linger.ms",
    "controller.quorum.election.backoff.max.ms",
    "controller.quorum.election.timeout.ms",
    "controller.quorum.fetch.max.bytes",
    "controller.quorum.fetch.snapshot.max.bytes",
    "controller.quorum.fetch.timeout.ms",
    "controller.quorum.request.timeout.ms",
    "controller.quorum.retry.backoff.ms",
    "controller.quota.window.num",
    "controller.quota.window.size.seconds",
    "controller.socket.timeout.ms",
    "delete.records.purgatory.purge.interval.requests",
    "fetch.purgatory.purge.interval.requests",
    "group.consumer.regex.refresh.interval.ms",
    "group.coordinator.append.linger.ms",
    "group.coordinator.background.threads",
    "group.coordinator.cached.buffer.max.bytes",
    "group.coordinator.threads",
    "group.share.initialize.retry.interval.ms",
    "group.streams.assignment.interval.ms",
    "group.streams.heartbeat.interval.ms",
    "group.streams.initial.rebalance.delay.ms",
    "group.streams.max.assignment.interval.ms",
    "group.streams.max.heartbeat.interval.ms",
    "group.streams.max.session.timeout.ms",
    "group.streams.max.size",
    "group.streams.max.standby.replicas",
    "group.streams.max.warmup.replicas",
    "group.streams.min.assignment.interval.ms",
    "group.streams.min.heartbeat.interval.ms",
    "group.streams.min.session.timeout.ms",
    "group.streams.min.task.offset.interval.ms",
    "group.streams.num.standby.replicas",
    "group.streams.num.warmup.replicas",
    "group.streams.session.timeout.ms",
    "group.streams.task.offset.interval.ms",
    "initial.broker.registration.timeout.ms",
    "internal.metadata.log.segment.bytes",
    "internal.metadata.max.batch.size.in.bytes",
    "kafka.metrics.polling.interval.secs",
    "log.cleaner.io.buffer.size",
    "log.cleaner.threads",
    "log.flush.offset.checkpoint.interval.ms",
    "log.flush.start.offset.checkpoint.interval.ms",
    "max.connection.creation.rate",
    "max.incremental.fetch.session.cache.slots",
    "metadata.log.segment.bytes",
    "metadata.max.idle.interval.ms",
    "metrics.num.samples",
    "num.io.threads",
    "num.recovery.threads.per.data.dir",
    "num.replica.alter.log.dirs.threads",
    "num.replica.fetchers",
    "offsets.commit.timeout.ms",
    "offsets.load.buffer.size",
    "offsets.topic.compression.codec",
    "producer.purgatory.purge.interval.requests",
    "queued.max.requests",
    "quota.window.num",
    "quota.window.size.seconds",
    "remote.fetch.max.wait.ms",
    "remote.log.manager.copier.thread.pool.size",
    "remote.log.manager.copy.quota.window.num",
    "remote.log.manager.copy.quota.window.size.seconds",
    "remote.log.manager.expiration.thread.pool.size",
    "remote.log.manager.fetch.quota.window.num",
    "remote.log.manager.fetch.quota.window.size.seconds",
    "remote.log.manager.follower.thread.pool.size",
    "remote.log.manager.thread.pool.size",
    "remote.log.metadata.custom.metadata.max.bytes",
    "remote.log.reader.max.pending.tasks",
    "remote.log.reader.threads",
    "replica.fetch.backoff.ms",
    "replica.fetch.max.bytes",
    "replica.fetch.min.bytes",
    "replica.fetch.response.max.bytes",
    "replica.fetch.wait.max.ms",
    "replica.socket.receive.buffer.bytes",
    "replica.socket.timeout.ms",
    "replication.quota.window.num",
    "replication.quota.window.size.seconds",
    "request.timeout.ms",
    "share.coordinator.append.linger.ms",
    "share.coordinator.cached.buffer.max.bytes",
    "share.coordinator.cold.partition.snapshot.interval.ms",
    "share.coordinator.load.buffer.size",
    "share.coordinator.snapshot.update.records.per.snapshot",
    "share.coordinator.state.topic.compression.codec",
    "share.coordinator.state.topic.num.partitions",
    "share.coordinator.state.topic.prune.interval.ms",
    "share.coordinator.state.topic.segment.bytes",
    "share.coordinator.threads",
    "share.coordinator.write.timeout.ms",
    "share.fetch.purgatory.purge.interval.requests",
    "socket.listen.backlog.size",
    "socket.receive.buffer.bytes",
    "socket.send.buffer.bytes",
    "telemetry.max.bytes",
    "transaction.state.log.load.buffer.size",
    "transaction.state.log.min.isr",
});

constexpr auto kLongs = std::to_array<std::string_view>({
    "controller.performance.always.log.threshold.ms",
    "controller.performance.sample.period.ms",
    "follower.replication.throttled.rate",
    "group.streams.acceptable.recovery.lag",
    "internal.metadata.delete.delay.millis",
    "leader.imbalance.check.interval.seconds",
    "leader.replication.throttled.rate",
    "log.dir.failure.timeout.ms",
    "log.initial.task.delay.ms",
    "metadata.log.max.record.bytes.between.snapshots",
    "metadata.log.max.snapshot.interval.ms",
    "metadata.log.segment.ms",
    "metadata.max.retention.bytes",
    "metadata.max.retention.ms",
    "metrics.sample.window.ms",
    "queued.max.request.bytes",
    "remote.list.offsets.request.timeout.ms",
    "remote.log.index.file.cache.total.size.bytes",
    "remote.log.index.file.cache.ttl.ms",
    "remote.log.manager.copy.max.bytes.per.second",
    "remote.log.manager.fetch.max.bytes.per.second",
    "remote.log.manager.task.interval.ms",
    "remote.log.manager.task.retry.backoff.max.ms",
    "remote.log.manager.task.retry.backoff.ms",
    "replica.alter.log.dirs.io.max.bytes.per.second",
    "replica.high.watermark.checkpoint.interval.ms",
    "replica.lag.time.max.ms",
    "sasl.kerberos.min.time.before.relogin",
    "server.max.startup.time.ms",
    "socket.connection.setup.timeout.max.ms",
    "socket.connection.setup.timeout.ms",
    "unclean.leader.election.interval.ms",
});

constexpr auto kDoubles = std::to_array<std::string_view>({
    "log.cleaner.io.buffer.load.factor",
    "log.cleaner.io.max.bytes.per.second",
    "remote.log.manager.task.retry.jitter",
    "sasl.kerberos.ticket.renew.jitter",
    "sasl.kerberos.ticket.renew.window.factor",
    "sasl.login.refresh.window.factor",
    "sasl.login.refresh.window.jitter",
});

constexpr auto kStrings = std::to_array<std::string_view>({
    "broker.rack",
    "group.consumer.migration.policy",
    "group.share.dlq.manager.class.name",
    "group.share.persister.class.name",
    "group.streams.topology.description.plugin.class",
    "inter.broker.listener.name",
    "metrics.recording.level",
    "remote.log.metadata.manager.class.name",
    "remote.log.metadata.manager.class.path",
    "remote.log.metadata.manager.impl.prefix",
    "remote.log.metadata.manager.listener.name",
    "remote.log.storage.manager.class.name",
    "remote.log.storage.manager.class.path",
    "remote.log.storage.manager.impl.prefix",
    "replica.selector.class",
    "sasl.kerberos.kinit.cmd",
    "sasl.kerberos.service.name",
    "security.inter.broker.protocol",
    "security.providers",
});

constexpr auto kLists = std::to_array<std::string_view>({
    "config.providers",
    "controller.listener.names",
    "controller.quorum.bootstrap.servers",
    "controller.quorum.voters",
    "cordoned.log.dirs",
    "early.start.listeners",
    "group.consumer.assignors",
    "group.coordinator.rebalance.protocols",
    "group.share.assignors",
    "group.streams.assignors",
    "group.streams.rack.aware.assignment.tags",
    "kafka.metrics.reporters",
    "metric.reporters",
    "process.roles",
    "sasl.kerberos.principal.to.local.rules",
});

// Those that Kafka lets a client change, for one node or for all.
constexpr auto kLive = std::to_array<std::string_view>({
    "background.threads",
    "config.providers",
    "follower.fetch.last.tiered.offset.enable",
    "follower.replication.throttled.rate",
    "group.coordinator.cached.buffer.max.bytes",
    "group.streams.assignment.interval.ms",
    "group.streams.assignor.offload.enable",
    "leader.replication.throttled.rate",
    "log.cleaner.io.buffer.load.factor",
    "log.cleaner.io.buffer.size",
    "log.cleaner.io.max.bytes.per.second",
    "log.cleaner.threads",
    "max.connection.creation.rate",
    "metric.reporters",
    "num.io.threads",
    "num.recovery.threads.per.data.dir",
    "num.replica.fetchers",
    "remote.fetch.max.wait.ms",
    "remote.list.offsets.request.timeout.ms",
    "remote.log.index.file.cache.total.size.bytes",
    "remote.log.manager.copier.thread.pool.size",
    "remote.log.manager.copy.max.bytes.per.second",
    "remote.log.manager.expiration.thread.pool.size",
    "remote.log.manager.fetch.max.bytes.per.second",
    "remote.log.manager.follower.thread.pool.size",
    "remote.log.reader.threads",
    "replica.alter.log.dirs.io.max.bytes.per.second",
    "share.coordinator.cached.buffer.max.bytes",
    "transaction.partition.verification.enable",
});

Change change_of(std::string_view key) {
  if (key.starts_with("sasl.") || key == "cordoned.log.dirs") return Change::kLivePerNode;
  return std::ranges::count(kLive, key) > 0 ? Change::kLive : Change::kNever;
}

std::vector<Setting> list_ignored() {
  std::vector<Setting> settings;
  const auto add = [&](Type type, std::span<const std::string_view> keys) {
    for (const std::string_view key : keys)
      settings.push_back({.key = key, .type = type, .change = change_of(key), .doc = "No effect here."});
  };
  add(Type::kBoolean, kBooleans);
  add(Type::kShort, kShorts);
  add(Type::kInt, kInts);
  add(Type::kLong, kLongs);
  add(Type::kDouble, kDoubles);
  add(Type::kString, kStrings);
  add(Type::kList, kLists);
  return settings;
}

}  // namespace

std::span<const Setting> ignored_settings() {
  static const std::vector<Setting> kIgnored = list_ignored();
  return kIgnored;
}

std::span<const RefusedKey> refused_keys() { return kRefused; }

}  // namespace daftar::config
