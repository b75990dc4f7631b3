// Streams and events.
#include "graphs.h"

namespace stand_in {
namespace {

constexpr Handle null_stream = 0, per_thread_stream = 2;
constexpr unsigned non_blocking_flag = 1, event_flags = 3, disable_timing_flag = 2;

struct Event {
  int device;
  bool is_timer;
  WorkRef recorded;
};

std::shared_ptr<Stream> any_stream(Handle handle) {
  using ByDevice = std::map<int, std::shared_ptr<Stream>>;
  static auto &null_streams = *new ByDevice;
  thread_local ByDevice per_thread_streams;
  if (handle != null_stream && handle != per_thread_stream)
    return Handles<Stream>::find(handle);
  bool is_null = handle == null_stream;
  auto &stream = (is_null ? null_streams : per_thread_streams)[current_device()];
  if (!stream)
    stream.reset(new Stream{current_device(), is_null ? Stream::Null : Stream::Blocking, nullptr});
  return stream;
}

// Stricter than HIP, where waiting for an event that was never recorded silently orders nothing.
WorkRef recording_of(Handle event) {
  WorkRef work = Handles<Event>::find(event)->recorded;
  require(work != nullptr, InvalidHandle);
  return work;
}

} // namespace

std::shared_ptr<Stream> current_stream(Handle handle) {
  auto stream = any_stream(handle);
  require(stream->device == current_device(), InvalidHandle);
  return stream;
}

Command recording(Handle handle) {
  require(Handles<Event>::find(handle)->device == current_device(), InvalidHandle);
  return [=](Stream &stream) {
    auto event = Handles<Event>::find(handle);
    require(event->device == stream.device, InvalidHandle);
    event->recorded = submit(stream, nullptr);
  };
}

extern "C" {

Status hipDeviceSynchronize() {
  return call(__func__, [] { wait_for_device(current_device()); });
}

Status hipStreamCreateWithFlags(Handle *stream, unsigned flags) {
  return call(__func__, [&] {
    require((flags & ~non_blocking_flag) == 0, InvalidValue);
    auto kind = flags ? Stream::NonBlocking : Stream::Blocking;
    *stream = Handles<Stream>::add(std::make_shared<Stream>(Stream{current_device(), kind, {}}));
  });
}

// The stream's queued work still runs, and this does not wait for it.
Status hipStreamDestroy(Handle stream) {
  return call(__func__, [&] { Handles<Stream>::remove(stream); });
}

Status hipStreamSynchronize(Handle handle) {
  return call(__func__, [&] {
    auto stream = any_stream(handle);
    wait_for(stream->kind == Stream::Null ? submit(*stream, nullptr) : stream->last);
  });
}

Status hipStreamWaitEvent(Handle handle, Handle event, unsigned flags) {
  static const bool ignored = setting("STAND_IN_IGNORE_WAITS", 0);
  return call(__func__, [&] {
    require(flags == 0, InvalidValue);
    auto stream = current_stream(handle);
    WorkRef recording = recording_of(event);
    if (!ignored)
      submit(*stream, nullptr, {recording});
  });
}

Status hipEventCreateWithFlags(Handle *event, unsigned flags) {
  return call(__func__, [&] {
    require((flags & ~event_flags) == 0, InvalidValue);
    bool is_timer = !(flags & disable_timing_flag);
    *event = Handles<Event>::add(std::make_shared<Event>(Event{current_device(), is_timer, {}}));
  });
}

Status hipEventDestroy(Handle event) {
  return call(__func__, [&] { Handles<Event>::remove(event); });
}

Status hipEventRecord(Handle event, Handle stream) {
  return call(__func__, [&] { recording(event)(*current_stream(stream)); });
}

Status hipEventElapsedTime(float *milliseconds, Handle from, Handle to) {
  return call(__func__, [&] {
    auto start = Handles<Event>::find(from), stop = Handles<Event>::find(to);
    require(start->device == stop->device && start->is_timer && stop->is_timer, InvalidHandle);
    WorkRef first = recording_of(from), last = recording_of(to);
    require(is_done(first) && is_done(last), NotReady);
    *milliseconds = std::chrono::duration<float, std::milli>(end_of(last) - end_of(first)).count();
  });
}

Status hipEventQuery(Handle event) {
  return call(__func__, [&] { require(is_done(recording_of(event)), NotReady); });
}

Status hipEventSynchronize(Handle event) {
  return call(__func__, [&] { wait_for(recording_of(event)); });
}

} // extern "C"
} // namespace stand_in
