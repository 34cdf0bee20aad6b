// Streams and events. Work runs only when something waits for it, so a missing wait gives a wrong value.

#include "simulator.hpp"

#include <chrono>
#include <utility>

using namespace simulator;

namespace {

using Clock = std::chrono::steady_clock;

// A program may wait by asking again and again, so a stream's work runs after this many questions.
constexpr unsigned patience = 1000;

struct Streams {
  Streams() {
    for (int device = 0; device < device_count; ++device) {
      all.push_back({device});
    }
  }
  // The default stream of each device comes first. No stream is ever removed.
  std::deque<Stream> all;
};

Status poll(Stream &stream, uint64_t count) {
  if (stream.done < count && ++stream.polls % patience == 0) {
    stream.run_until(count);
  }
  return stream.done < count ? not_ready : success;
}

// A point in a stream, or in the graph that the stream was capturing.
struct Event {
  int device;
  Stream *stream = nullptr;
  uint64_t count = 0;
  std::shared_ptr<Graph> graph = {};
  std::shared_ptr<Clock::time_point> time = {};
};

} // namespace

void Stream::add(Work work) {
  if (is_capturing()) {
    return graph->work.push_back(std::move(work));
  }
  pending.push_back(std::move(work));
  ++queued;
}

void Stream::run_until(uint64_t count) {
  while (done < count) {
    const Work work = std::move(pending.front());
    pending.pop_front();
    ++done;
    work();
  }
}

Status Stream::synchronize() {
  if (is_capturing()) {
    graph->is_invalid = true;
    return capture_unsupported;
  }
  run_until(queued);
  return success;
}

Stream &simulator::stream_of(Stream *handle) {
  return reinterpret_cast<uintptr_t>(handle) <= 2 ? lasting<Streams>().all[size_t(current_device)] : *handle;
}

Status simulator::synchronize_device(int device) {
  for (Stream &stream : lasting<Streams>().all) {
    if (const Status status = stream.device == device ? stream.synchronize() : success; status != success) {
      return status;
    }
  }
  return success;
}

EXPORT Status cudaStreamCreateWithPriority(Stream **stream, unsigned, int) {
  return in_context([&] { return give(stream, &lasting<Streams>().all.emplace_back(Stream{current_device})); });
}

EXPORT Status cudaStreamCreateWithFlags(Stream **stream, unsigned flags) {
  return cudaStreamCreateWithPriority(stream, flags, 0);
}

EXPORT Status cuStreamCreate(Stream **stream, unsigned flags) {
  return bound_context < 0 ? invalid_context : cudaStreamCreateWithFlags(stream, flags);
}

EXPORT Status cudaStreamDestroy(Stream *) { return success; }

EXPORT Status cudaStreamSynchronize(Stream *stream) {
  return in_context([&] { return stream_of(stream).synchronize(); });
}

EXPORT Status cudaStreamQuery(Stream *handle) {
  return in_context([&] {
    Stream &stream = stream_of(handle);
    return stream.is_capturing() ? stream.synchronize() : poll(stream, stream.queued);
  });
}

EXPORT Status cudaStreamWaitEvent(Stream *handle, const Event *event, unsigned) {
  return in_context([&] {
    Stream &stream = stream_of(handle);
    if (event->graph) {
      // The stream joins the capture. A graph runs its work in the order of capture, which keeps every dependency.
      stream.graph = event->graph;
    } else if (event->stream != nullptr) {
      stream.add([other = event->stream, count = event->count] { other->run_until(count); });
    }
    return success;
  });
}

EXPORT Status cudaEventCreateWithFlags(Event **event, unsigned) {
  return in_context([&] { return give(event, new Event{current_device}); });
}

EXPORT Status cudaEventCreate(Event **event) { return cudaEventCreateWithFlags(event, 0); }

EXPORT Status cudaEventDestroy(Event *event) {
  delete event;
  return success;
}

EXPORT Status cudaEventRecord(Event *event, Stream *handle) {
  return in_context([&] {
    Stream &stream = stream_of(handle);
    if (stream.device != event->device) {
      return invalid_handle;
    }
    const auto time = std::make_shared<Clock::time_point>();
    stream.add([time] { *time = Clock::now(); });
    *event = {event->device, &stream, stream.queued, stream.is_capturing() ? stream.graph : nullptr, time};
    return success;
  });
}

EXPORT Status cudaEventRecordWithFlags(Event *event, Stream *stream, unsigned) {
  return cudaEventRecord(event, stream);
}

EXPORT Status cudaEventQuery(const Event *event) {
  return in_context([&] {
    return event->graph ? captured_event : event->stream ? poll(*event->stream, event->count) : success;
  });
}

EXPORT Status cudaEventSynchronize(const Event *event) {
  return in_context([&] {
    if (event->stream != nullptr && !event->graph) {
      event->stream->run_until(event->count);
    }
    return event->graph ? captured_event : success;
  });
}

EXPORT Status cudaEventElapsedTime(float *milliseconds, const Event *start, const Event *end) {
  return in_context([&] {
    for (const Event *event : {start, end}) {
      if (event->stream == nullptr || event->stream->done < event->count) {
        return event->stream == nullptr ? invalid_handle : not_ready;
      }
    }
    return give(milliseconds, std::chrono::duration<float, std::milli>(*end->time - *start->time).count());
  });
}

EXPORT Status cudaEventElapsedTime_v2(float *milliseconds, const Event *start, const Event *end) {
  return cudaEventElapsedTime(milliseconds, start, end);
}
