#pragma once

#include <condition_variable>
#include <cstdint>
#include <mutex>

namespace tl::aoti {

// Hands out the runners in the order of arrival. In libtorch's own queue, a call that fails may never wake the next.
class Queue {
public:
  explicit Queue(int32_t runners) : runners(runners), free_(runners) {}

  // Holds some of the runners for its lifetime.
  class Turn {
  public:
    Turn(Queue &queue, int32_t count) : queue_(queue), count_(count) {
      std::unique_lock lock(queue.mutex_);
      const uint64_t ticket = queue.arrived_++;
      queue.changed_.wait(lock, [&] { return ticket == queue.served_ && queue.free_ >= count; });
      ++queue.served_, queue.free_ -= count;
      queue.changed_.notify_all();
    }
    Turn(const Turn &) = delete;
    ~Turn() {
      const std::lock_guard lock(queue_.mutex_);
      queue_.free_ += count_;
      queue_.changed_.notify_all();
    }

  private:
    Queue &queue_;
    int32_t count_;
  };

  const int32_t runners;

private:
  std::mutex mutex_;
  std::condition_variable changed_;
  int32_t free_;
  uint64_t arrived_ = 0, served_ = 0;
};

} // namespace tl::aoti
