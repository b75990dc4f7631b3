// Runs queued work in an order that its streams and events allow, but that exposes a missing wait.
// Callers must hold the big lock.
#pragma once

#include "handles.h"

#include <chrono>
#include <functional>
#include <vector>

namespace stand_in {

struct Work;
using WorkRef = std::shared_ptr<Work>;

struct Stream {
  enum Kind { Null, Blocking, NonBlocking };
  int device;
  Kind kind;
  WorkRef last;
};

// The stream that a handle names, the null and per-thread ones included. It must be the current
// device's.
std::shared_ptr<Stream> current_stream(Handle handle);

// Queues `body`, which will run on some other thread without the big lock.
WorkRef submit(Stream &stream, std::function<void()> body, std::vector<WorkRef> after = {});

using Clock = std::chrono::steady_clock;

// When the work finished. It must be done.
Clock::time_point end_of(const WorkRef &work);
bool is_done(const WorkRef &work);
// Returns as soon as `work` is done, and releases the big lock until then.
void wait_for(WorkRef work);
void wait_for_device(int device);

} // namespace stand_in
