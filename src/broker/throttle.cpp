#include "daftar/broker/throttle.h"

#include <algorithm>

#include "daftar/security/security.h"

namespace daftar::broker {
namespace {

using protocol::ApiKey;

constexpr std::array kQuotas{config::kProducerByteRate, config::kConsumerByteRate};
constexpr std::size_t kUnmetered = kQuotas.size();

std::size_t flow_of(ApiKey key) {
  if (key == ApiKey::kProduce) return 0;
  return key == ApiKey::kFetch || key == ApiKey::kShareFetch ? 1 : kUnmetered;
}

}  // namespace

std::int32_t Toll::charge(std::size_t bytes) {
  const Instant now = clock_.now();
  const Millis time = allowance_->use(bytes, bytes_per_second_, now);
  until_ = now + time;
  return static_cast<std::int32_t>(time.count());
}

std::int32_t Toll::largest_reply() const {
  const double burst = bytes_per_second_ * std::chrono::duration<double>{security::Allowance::kBurst}.count();
  return static_cast<std::int32_t>(std::clamp<double>(burst, 1, INT32_MAX));
}

Millis Throttle::wait(ApiKey key, std::string_view user, std::string_view client_id) {
  const std::uint64_t generation = security_.generation();
  Millis longest{0};
  for (std::size_t index = 0; index < flows_.size(); ++index) {
    Flow& flow = flows_[index];
    const bool asked = index == flow_of(key);
    if (asked ? flow.generation != generation || flow.client_id != client_id
              : flow.toll && flow.generation != generation) {
      flow = {generation, asked ? std::string{client_id} : flow.client_id};
      if (const auto share = security_.find_quota(kQuotas[index], user, flow.client_id)) {
        flow.toll = std::make_shared<Toll>(clock_, security_.allowances().of(share->sharers, clock_.now()),
                                           share->bytes_per_second);
        flow.toll->charge(0);
      }
    }
    if (flow.toll) longest = std::max(longest, flow.toll->wait());
  }
  return longest;
}

const std::shared_ptr<Toll>& Throttle::toll(ApiKey key) const { return flows_.at(flow_of(key)).toll; }

}  // namespace daftar::broker
