#pragma once

#include <mutex>
#include <utility>

namespace daftar {

// A value that can be reached only with its lock held.
template <class Value>
class Guarded {
 public:
  class Lock {
   public:
    Lock(std::mutex& mutex, Value& value) : lock_(mutex), value_(&value) {}
    Value* operator->() const { return value_; }
    Value& operator*() const { return *value_; }

   private:
    std::unique_lock<std::mutex> lock_;
    Value* value_;
  };

  Guarded() = default;
  explicit Guarded(Value value) : value_(std::move(value)) {}

  [[nodiscard]] Lock lock() const { return {mutex_, value_}; }

 private:
  mutable std::mutex mutex_;
  mutable Value value_{};
};

}  // namespace daftar
