// Work is held back while the host submits, and then the latest that is ready runs first. So work
// that lacks a wait overtakes what it needs, and work that the host does not wait for is not done.
#include "scheduler.h"
#include "faults.h"

#include <algorithm>
#include <chrono>
#include <condition_variable>
#include <cstdlib>
#include <thread>

namespace stand_in {

struct Work {
  uint64_t number;
  int device;
  Stream::Kind stream_kind;
  std::function<void()> body;
  size_t unmet = 0;
  std::vector<WorkRef> dependents;
  bool done = false;
  Clock::time_point end = {};
};

namespace {

using namespace std::chrono_literals;

// How long after the last submission work starts, if a host thread waits and if none does.
constexpr auto hold_when_awaited = 2ms, hold_otherwise = 20ms;
// One piece of work runs at a time. Once it has taken this long it may be waiting for another
// piece, so the next starts beside it.
constexpr auto exclusive_time = 10ms;

class Scheduler {
public:
  static Scheduler &instance() {
    static auto &scheduler = *new Scheduler;
    return scheduler;
  }

  void add(const WorkRef &work, const std::vector<WorkRef> &after) {
    work->number = ++submitted;
    for (const WorkRef &earlier : after) {
      if (!is_done(earlier)) {
        earlier->dependents.push_back(work);
        ++work->unmet;
      }
    }
    unfinished.emplace(work->number, work);
    if (work->unmet == 0)
      ready.emplace(work->number, work);
    last_submission = Clock::now();
    changed.notify_all();
  }

  std::vector<WorkRef> unfinished_on(int device) const {
    std::vector<WorkRef> found;
    for (const auto &[number, work] : unfinished)
      if (work->device == device)
        found.push_back(work);
    return found;
  }

  void wait_for(const WorkRef &work) {
    auto entry = awaited.insert(awaited.end(), {work->number, work});
    changed.notify_all();
    changed.wait(big_lock(), [&] { return work->done; });
    awaited.erase(entry);
  }

private:
  Scheduler() {
    std::thread([this] { dispatch(); }).detach();
  }

  [[noreturn]] void dispatch() {
    std::unique_lock<std::mutex> held(big_lock());
    for (;;) {
      if (ready.empty())
        changed.wait(held);
      else if (auto time = next_start(); Clock::now() < time)
        changed.wait_until(held, time);
      else
        start(take_ready());
    }
  }

  Clock::time_point next_start() const {
    bool is_awaited = std::any_of(awaited.begin(), awaited.end(),
                                  [](const auto &entry) { return !entry.second->done; });
    auto time = last_submission + (is_awaited ? hold_when_awaited : hold_otherwise);
    if (!is_awaited)
      time = std::max(time, last_wait_ended + hold_otherwise);
    return is_done(last_started) ? time : std::max(time, last_start + exclusive_time);
  }

  WorkRef take_ready() {
    auto chosen = std::prev(ready.end());
    if (seed != 0 && nrand48(random) % 2 == 0)
      chosen = std::next(ready.begin(), nrand48(random) % ready.size());
    return ready.extract(chosen).mapped();
  }

  void start(WorkRef work) {
    if (!work->body)
      return finish(*work);
    last_started = work;
    last_start = Clock::now();
    std::thread([this, work] {
      DeviceThread running(work->device);
      work->body();
      std::lock_guard<std::mutex> held(big_lock());
      finish(*work);
    }).detach();
  }

  void finish(Work &work) {
    work.done = true;
    work.end = Clock::now();
    work.body = nullptr;
    for (const WorkRef &later : work.dependents)
      if (--later->unmet == 0)
        ready.emplace(later->number, later);
    work.dependents.clear();
    unfinished.erase(work.number);
    if (awaited.count(work.number))
      last_wait_ended = Clock::now();
    changed.notify_all();
  }

  const long seed = setting("STAND_IN_SEED", 0);
  unsigned short random[3] = {0x330e, uint16_t(seed), uint16_t(seed >> 16)};
  uint64_t submitted = 0;
  // These are keyed by the work's number, which gives the order of submission.
  std::map<uint64_t, WorkRef> unfinished, ready;
  std::multimap<uint64_t, WorkRef> awaited;
  WorkRef last_started;
  Clock::time_point last_submission, last_start, last_wait_ended;
  std::condition_variable_any changed;
};

// The last work on each device's null stream.
WorkRef &last_on_null_stream(int device) {
  static auto &last = *new std::vector<WorkRef>(device_count());
  return last[device];
}

} // namespace

WorkRef submit(Stream &stream, std::function<void()> body, std::vector<WorkRef> earlier) {
  auto work = std::make_shared<Work>(Work{0, stream.device, stream.kind, std::move(body), 0, {}});
  earlier.push_back(stream.last);
  // The null stream and the blocking streams wait for each other, and no others do.
  if (stream.kind == Stream::Blocking)
    earlier.push_back(last_on_null_stream(stream.device));
  if (stream.kind == Stream::Null) {
    for (WorkRef &other : Scheduler::instance().unfinished_on(stream.device))
      if (other->stream_kind == Stream::Blocking)
        earlier.push_back(other);
    last_on_null_stream(stream.device) = work;
  }
  Scheduler::instance().add(work, earlier);
  return stream.last = work;
}

Clock::time_point end_of(const WorkRef &work) { return work->end; }

bool is_done(const WorkRef &work) { return !work || work->done; }

void wait_for(WorkRef work) {
  if (!is_done(work))
    Scheduler::instance().wait_for(work);
}

void wait_for_device(int device) {
  auto unfinished = Scheduler::instance().unfinished_on(device);
  std::for_each(unfinished.rbegin(), unfinished.rend(), wait_for);
}

} // namespace stand_in
