#pragma once

#include <coroutine>
#include <exception>
#include <optional>
#include <utility>

#include "world/demand.h"

namespace daftar::sim {

template <class Value>
struct Outcome {
  void return_value(Value given) { value = std::move(given); }
  Value take() { return std::move(*value); }
  std::optional<Value> value;
};

template <>
struct Outcome<void> {
  void return_void() {}
  void take() {}
};

// What a client does, as a coroutine that begins when it is awaited.
//
// g++ 12 miscompiles temporaries and conditions around `co_await`, so give each its own statement and pass it
// named values.
template <class Value = void>
class [[nodiscard]] Story {
 public:
  struct promise_type : Outcome<Value> {
    struct Return : std::suspend_always {
      std::coroutine_handle<> await_suspend(std::coroutine_handle<promise_type> ended) const noexcept {
        return ended.promise().caller;
      }
    };

    Story get_return_object() { return Story{std::coroutine_handle<promise_type>::from_promise(*this)}; }
    std::suspend_always initial_suspend() const { return {}; }
    Return final_suspend() const noexcept { return {}; }
    void unhandled_exception() const {
      try {
        throw;
      } catch (const std::exception& failure) {
        fail(fmt::format("a client could make no sense of a reply: {}", failure.what()));
      }
    }

    std::coroutine_handle<> caller = std::noop_coroutine();
  };

  Story(Story&& other) noexcept : self_(std::exchange(other.self_, {})) {}
  ~Story() {
    if (self_) self_.destroy();
  }

  void begin() { self_.resume(); }
  bool done() const { return self_.done(); }

  bool await_ready() const { return false; }
  std::coroutine_handle<> await_suspend(std::coroutine_handle<> caller) {
    self_.promise().caller = caller;
    return self_;
  }
  Value await_resume() { return self_.promise().take(); }

 private:
  explicit Story(std::coroutine_handle<promise_type> self) : self_(self) {}

  std::coroutine_handle<promise_type> self_;
};

}  // namespace daftar::sim
