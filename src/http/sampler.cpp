#include "sampler.h"

#include "daftar/base/log.h"
#include "daftar/base/meters.h"
#include "view.h"

namespace daftar::http {

Sampler::Sampler(broker::Services& services, Executor& executor) : services_(services), executor_(executor) {
  await_request();
}

Sampler::~Sampler() { meters::on_next_request({}); }

void Sampler::await_request() {
  meters::on_next_request([this] { sample_soon(); });
}

void Sampler::sample_soon() {
  if (due_.exchange(true)) return;
  const Instant now = services_.environment.clock.now();
  executor_.post_after(History::end_of_step(now) - now, [this] { sample(); });
}

void Sampler::sample() try {
  due_ = false;
  await_request();
  const Instant now = services_.environment.clock.now();
  const View everything{services_};
  History::Sample sample;
  for (const partition::TopicPtr& topic : everything.topics())
    sample.topics.push_back({topic->name, topic->id, traffic_of(*topic)});
  const auto add = [&](const broker::GroupLag& lag) {
    for (const broker::GroupLag& part : by_topic(lag))
      sample.lag[{lag.group, part.partitions.front().topic->name}] += part.records;
  };
  for (const broker::GroupLag& lag : services_.lag.at_a_glance()) add(lag);
  for (const queue::Status& status : everything.queues().reply) add(everything.backlog(status));
  history_.record(now, sample);
} catch (const std::exception& error) {  // A gap in a chart is no reason to stop the broker.
  logging::error("cannot sample traffic and lag: {}", error.what());
}

}  // namespace daftar::http
