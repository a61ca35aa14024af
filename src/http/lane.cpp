#include "lane.h"

#include "daftar/base/log.h"

namespace daftar::http {
namespace {

// Work outlasts a client that has gone, so the limit on connections does not bound it.
constexpr int kMostUnanswered = 64;

}  // namespace

void Lane::take(Work work, Respond respond) {
  Respond finish = [this, onward = std::move(respond)](Response response) {
    --unanswered_;
    onward(std::move(response));
  };
  if (++unanswered_ > kMostUnanswered)
    return finish(say(Status::kUnavailable, "the broker is busy; try again soon"));
  threads_.post([job = std::move(work), done = std::move(finish)] {
    try {
      job(done);
    } catch (const Failure& failure) {
      done(say(failure.status, failure.what()));
    } catch (const std::exception& error) {  // This work only reads, so the broker can go on.
      logging::error("cannot answer an HTTP request: {}", error.what());
      done(say(Status::kInternalError, "the broker could not answer; its log says why"));
    }
  });
}

}  // namespace daftar::http
