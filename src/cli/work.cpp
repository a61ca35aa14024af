#include <sys/wait.h>
#include <sysexits.h>
#include <unistd.h>

#include <algorithm>
#include <set>
#include <system_error>
#include <tuple>

#include "commands.h"
#include "context.h"
#include "daftar/client/groups.h"
#include "extensions.h"
#include "job_process.h"
#include "signals.h"

namespace daftar::cli {
namespace {

using client::Deadline;
using client::Steady;
using protocol::AcknowledgeType;

constexpr Millis kShortestWait{5};
constexpr Millis kLongestWait{500};
// A broker closes an idle connection, and gives back the jobs that came on it.
constexpr Millis kLongestSilence = std::chrono::seconds{30};
constexpr Millis kTimeToEnd = std::chrono::seconds{2};  // From SIGTERM to SIGKILL.

// The same in every attempt at a job.
using JobId = std::tuple<TopicId, std::int32_t, Offset>;

JobId id_of(const client::Job::Claim& claim) { return {claim.topic_id, claim.partition.index, claim.offset}; }

void make_queue(Context& context, const std::string& id) {
  client::Cluster& cluster = context.cluster();
  if (const auto group = find_group(cluster, id); group && !group->shares()) {
    throw Failure(fmt::format("{} is a consumer group, and a queue needs a name of its own",
                              client::group_subject(id)));
  }
  const std::optional<bool> is_queue = read_flag(cluster, id, "daftar.queue");
  if (is_queue == true) return;
  try {
    set_extension(cluster, id, "daftar.queue", "true");
  } catch (const Failure&) {
    context.note("This broker is not Daftar, so the group starts and retries as its share.* configs say.");
  } catch (const client::Refused& refused) {
    // A worker needs only the right to read, if somebody else has declared the queue.
    if (is_queue == false || refused.code != ErrorCode::kGroupAuthorizationFailed) throw;
    context.note(
        "This user can neither see nor set daftar.queue. Unless it is set, the group starts at the newest "
        "job.");
  }
}

class Worker {
 public:
  Worker(Context& context, std::size_t concurrency, std::int64_t limit,
         const std::vector<std::string>& topics)
      : context_(context),
        group_(context.args.text("GROUP")),
        concurrency_(concurrency),
        unstarted_(limit),
        consumer_(context.cluster(), group_, topics) {}
  Worker(const Worker&) = delete;
  Worker& operator=(const Worker&) = delete;
  // A job that is given back must not run on beside its next attempt.
  ~Worker() {
    std::vector<pid_t> children;
    children.reserve(running_.size());
    for (const auto& [child, run] : running_) children.push_back(child);
    const Deadline last = Steady::now() + kTimeToEnd;
    end_all(std::move(children), [&] { return Steady::now() < last && signals_.stops() < 3; });
  }

  void work() {
    for (reap(); takes_jobs() || !running_.empty(); reap()) {
      if (signals_.stops() > 1)
        throw Failure(fmt::format("stopped; {} will be run again", counted(running_.size(), "job")));
      if (signals_.stopping() && !running_.empty() && !std::exchange(draining_, true)) {
        context_.note(
            fmt::format("Waiting for {}; a second signal does not wait.", counted(running_.size(), "job")));
      }
      try {
        step();
      } catch (const std::runtime_error&) {
        if (failure_) throw;
        failure_ = std::current_exception();  // The jobs in hand are finished first.
      }
    }
    if (failure_) std::rethrow_exception(failure_);
    if (!unsettled_.empty()) {
      throw Failure(fmt::format("the broker did not take the outcome of {}, which may be run again",
                                counted(unsettled_.size(), "job")));
    }
  }

 private:
  struct Run {
    client::Job::Claim claim;
    std::int16_t attempt = 0;
    Deadline began = Steady::now();
    Deadline renewal = Deadline::max();
  };

  bool takes_jobs() const { return !signals_.stopping() && !failure_ && unstarted_ > 0; }

  void step() {
    const Deadline next_duty = std::min(consumer_.keep_alive(), renew());
    if (!takes_jobs() || running_.size() >= concurrency_ || !consumer_.has_partitions()) {
      client::await_readable(std::array{signals_.descriptor()}, next_duty);
      return;
    }
    // While a fetch waits, no job can be acknowledged. A job that has run long is not likely to end at once.
    Millis wait = std::min(kLongestWait, std::chrono::ceil<Millis>(next_duty - Steady::now()));
    for (const auto& [child, run] : running_)
      wait = std::min(wait, std::chrono::ceil<Millis>(Steady::now() - run.began) / 2);
    const auto room = static_cast<std::int32_t>(
        std::min(unstarted_, static_cast<std::int64_t>(concurrency_ - running_.size())));
    for (const client::Job& job : consumer_.acquire(room, std::max(wait, kShortestWait))) {
      if (reclaim(job)) continue;
      // One that crosses a signal goes back when the worker closes, unless its lock might not last until
      // then.
      if (takes_jobs() || !running_.empty()) start(job);
    }
  }

  // A job whose lock was lost, as in a broker's restart, may come again while it still runs here.
  bool reclaim(const client::Job& job) {
    for (auto& [child, run] : running_) {
      if (id_of(run.claim) != id_of(job.claim)) continue;
      run = {job.claim, job.attempt, run.began, next_renewal()};
      context_.note(fmt::format("{} is still running, and is locked again.", name_of(run)));
      return true;
    }
    return false;
  }

  void start(const client::Job& job) {
    const Run run{.claim = job.claim, .attempt = job.attempt, .renewal = next_renewal()};
    --unstarted_;
    try {
      running_[spawn(context_.args.trailing, job_environment(job, group_, context_.invocation.environment),
                     job.value.value_or(""), context_.json() ? STDERR_FILENO : STDOUT_FILENO)] = run;
    } catch (const std::system_error& error) {
      if (error.code() != std::errc::argument_list_too_long) throw;
      finish(run, AcknowledgeType::kReject, "its key and headers are too large for an environment");
    }
  }

  void reap() {
    signals_.reset();
    int status = 0;
    for (pid_t child = 0; (child = ::waitpid(-1, &status, WNOHANG)) > 0;) {
      const auto ended = running_.extract(child);
      if (ended.empty()) continue;  // In a container, this process inherits orphans.
      const int code = WIFEXITED(status) ? WEXITSTATUS(status) : -1;
      finish(ended.mapped(),
             code == EX_OK        ? AcknowledgeType::kAccept
             : code == EX_DATAERR ? AcknowledgeType::kReject
                                  : AcknowledgeType::kRelease,
             code >= 0 ? fmt::format("exit {}", code) : fmt::format("signal {}", WTERMSIG(status)));
    }
  }

  void finish(const Run& run, AcknowledgeType type, const std::string& cause) {
    const std::optional<std::string> failure = consumer_.acknowledge(run.claim, type);
    const char* outcome = failure                            ? "unacknowledged"
                          : type == AcknowledgeType::kAccept ? "accepted"
                          : type == AcknowledgeType::kReject ? "rejected"
                                                             : "released";
    unsettled_.erase(id_of(run.claim));
    if (failure) {
      if (type != AcknowledgeType::kRelease) unsettled_.insert(id_of(run.claim));
      context_.note(fmt::format("{} ended with {}, but may be run again: {}", name_of(run), cause, *failure));
    }
    if (context_.json()) {
      context_.write(to_json_line({{"TOPIC", run.claim.partition.topic},
                                   {"PARTITION", run.claim.partition.index},
                                   {"OFFSET", run.claim.offset},
                                   {"ATTEMPT", run.attempt},
                                   {"OUTCOME", outcome},
                                   {"CAUSE", cause},
                                   {"SECONDS", std::chrono::ceil<Millis>(Steady::now() - run.began)}}));
    } else if (!failure && type != AcknowledgeType::kAccept) {
      context_.note(fmt::format("{} was {}: {}", name_of(run), outcome, cause));
    }
  }

  // Answers with the time of the next renewal.
  Deadline renew() {
    Deadline next = Deadline::max();
    for (auto& [child, run] : running_) {
      if (Steady::now() >= run.renewal) {
        const std::optional<std::string> failure = consumer_.acknowledge(run.claim, AcknowledgeType::kRenew);
        if (failure)
          context_.note(fmt::format("The lock of {} was not renewed, so it may be run twice: {}",
                                    name_of(run), *failure));
        run.renewal = failure ? Deadline::max() : next_renewal();
      }
      next = std::min(next, run.renewal);
    }
    return next;
  }

  Deadline next_renewal() const {
    return Steady::now() + std::clamp(consumer_.lock_time() / 3, kShortestWait, kLongestSilence);
  }

  static std::string name_of(const Run& run) {
    return fmt::format("job {}/{}/{} (attempt {})", run.claim.partition.topic, run.claim.partition.index,
                       raw(run.claim.offset), run.attempt);
  }

  Context& context_;
  std::string group_;
  std::size_t concurrency_;
  std::int64_t unstarted_;
  client::ShareConsumer consumer_;
  Signals signals_{3, true};
  std::map<pid_t, Run> running_;
  std::set<JobId> unsettled_;  // Accepted or rejected here, which the broker has not taken.
  std::exception_ptr failure_;
  bool draining_ = false;
};

int work(Context& context) {
  const Arguments& args = context.args;
  if (args.trailing.empty()) throw Misuse("end with -- and the program to run for each job");
  const auto concurrency = static_cast<std::size_t>(args.number("--concurrency", 1, 1000));
  const std::int64_t limit = args.number("--num", 0, INT64_MAX);
  const std::vector<std::string> topics = args.list("--topic");
  patiently(context.cluster(), [&] { return context.cluster().partitions_of(topics); });
  make_queue(context, args.text("GROUP"));
  Worker{context, concurrency, limit == 0 ? INT64_MAX : limit, topics}.work();
  return EXIT_SUCCESS;
}

}  // namespace

Commands work_commands() {
  return {
      {.name = "queue work",
       .summary = "Run a program for each job",
       .details =
           R"(The program reads the job's value from standard input. Exit 0 accepts the job, 65 rejects it, and
anything else has it tried again. Locks are renewed for as long as it runs. SIGTERM or Ctrl-C lets
the running jobs finish. With --json, each outcome is printed, and the program's output goes to
standard error.

Its environment has DAFTAR_JOB_KEY, _ATTEMPT (from 1), _GROUP, _TOPIC, _PARTITION, _OFFSET, _TIMESTAMP,
_HEADERS (as JSON), and for a header such as trace-id, DAFTAR_JOB_HEADER_TRACE_ID.)",
       .example = "daftar queue work invoices --topic jobs --concurrency 4 -- node bill.js",
       .options = {argument("GROUP", "The queue, which is made if need be"),
                   needed(many({"-t,--topic", "TOPIC", "Where its jobs come from"})),
                   {"-c,--concurrency", "N", "How many jobs to run at once", "1"},
                   {"-n,--num", "N", "Stop after this many attempts; 0 never stops", "0"}},
       .run = work,
       .trailing = "PROGRAM [ARGUMENT]..."}};
}

}  // namespace daftar::cli
