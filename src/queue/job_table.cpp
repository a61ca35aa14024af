#include "job_table.h"

#include <algorithm>
#include <numeric>
#include <utility>

namespace daftar::queue {
namespace {

auto place_of(std::vector<Job>& jobs, Offset offset) {
  return std::ranges::lower_bound(jobs, offset, {}, &Job::offset);
}

}  // namespace

JobTable::Block& JobTable::block_at(std::int64_t index) {
  if (latest_.first != index) latest_ = {index, &blocks_[index]};
  return *latest_.second;
}

Job* JobTable::find(Offset offset) {
  const std::int64_t index = block_of(offset);
  if (raw(offset) < 0 || (latest_.first != index && !blocks_.contains(index))) return nullptr;
  std::vector<Job>& jobs = block_at(index).jobs;
  const auto found = place_of(jobs, offset);
  return found != jobs.end() && found->offset == offset ? &*found : nullptr;
}

const Job* JobTable::first() const {
  const auto found =
      std::ranges::find_if(blocks_, [](const auto& each) { return !each.second.jobs.empty(); });
  return found == blocks_.end() ? nullptr : &found->second.jobs.front();
}

std::int64_t JobTable::doomed() const {
  return std::reduce(counts_.begin() + raw(State::kRejected), counts_.end());
}

void JobTable::count_in(const Job& job, std::int64_t sign) {
  counts_[raw(job.state)] += sign;
  if (job.state == State::kReady) ready_bytes_ += static_cast<std::size_t>(sign * job.size);
  if (sign < 0) return;
  const std::int64_t index = block_of(job.offset);
  if (job.state == State::kReady && !std::exchange(block_at(index).listed_ready, true))
    with_ready_.insert(index);
  if (job.doomed()) with_doomed_.insert(index);
}

Job& JobTable::insert(const Job& job) {
  std::vector<Job>& jobs = block_at(block_of(job.offset)).jobs;
  count_in(job, 1);
  return *jobs.insert(
      jobs.empty() || jobs.back().offset < job.offset ? jobs.end() : place_of(jobs, job.offset), job);
}

void JobTable::erase(Job& job) {
  touch(job);
  count_in(job, -1);
  if (job.redriven) letters_.erase(job.offset);
  std::vector<Job>& jobs = block_at(block_of(job.offset)).jobs;
  jobs.erase(jobs.begin() + (&job - jobs.data()));
}

void JobTable::move(Job& job, State state) {
  count_in(job, -1);
  job.state = state;
  count_in(job, 1);
}

void JobTable::set_letter(Job& job, const Address& letter) {
  job.redriven = true;
  letters_[job.offset] = letter;
}

void JobTable::each(const Visitor& visit) {
  for (auto& [index, block] : blocks_) {
    if (!std::ranges::all_of(block.jobs, std::cref(visit))) return;
  }
}

void JobTable::each_ready(const Visitor& visit) {
  const auto ready = [](const Job& job) { return job.state == State::kReady; };
  for (auto index = with_ready_.begin(); index != with_ready_.end();) {
    Block& block = block_at(*index);
    for (Job& job : block.jobs) {
      if (ready(job) && !visit(job)) return;
    }
    block.listed_ready = std::ranges::any_of(block.jobs, ready);
    index = block.listed_ready ? std::next(index) : with_ready_.erase(index);
  }
}

void JobTable::each_doomed(const Visitor& visit) {
  for (auto index = with_doomed_.begin(); index != with_doomed_.end();) {
    std::vector<Job>& jobs = block_at(*index).jobs;
    for (Job& job : jobs) {
      if (job.doomed() && !visit(job)) return;
    }
    index = std::ranges::any_of(jobs, &Job::doomed) ? std::next(index) : with_doomed_.erase(index);
  }
}

void JobTable::set_alarm(const Job& job, Timestamp time) {
  const std::int64_t index = block_of(job.offset);
  Block& block = block_at(index);
  if (time >= block.alarm) return;
  alarms_.erase({block.alarm, index});
  block.alarm = time;
  alarms_.emplace(time, index);
}

std::vector<Offset> JobTable::ring() {
  Block& block = block_at(alarms_.begin()->second);
  alarms_.erase(alarms_.begin());
  block.alarm = storage::kNever;
  std::vector<Offset> offsets(block.jobs.size());
  std::ranges::transform(block.jobs, offsets.begin(), &Job::offset);
  return offsets;
}

void JobTable::touch(const Job& job) {
  touch_before(job.offset + 1);
  touch(block_of(job.offset), block_at(block_of(job.offset)));
}

void JobTable::touch(std::int64_t index, Block& block) {
  if (!std::exchange(block.touched, true)) touched_.push_back(index);
}

}  // namespace daftar::queue
