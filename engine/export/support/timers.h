// Times steps by their device's clock.
// Defines: Timer

struct Timer {
  hipEvent_t origin, start, end;

  explicit Timer(int device)
      : origin(make_event(device, 0)), start(make_event(device, 0)), end(make_event(device, 0)) {
    CHECK(hipEventRecord(origin, nullptr));
    CHECK(hipEventSynchronize(origin));
  }
};

// The time from the earliest start to the latest end among the timers.
inline double seconds_across(std::initializer_list<Timer> timers) {
  double first = INFINITY, last = -INFINITY;
  for (const Timer &timer : timers) {
    float start = 0, length = 0;
    CHECK(hipEventSynchronize(timer.end));
    CHECK(hipEventElapsedTime(&start, timers.begin()->origin, timer.start));
    CHECK(hipEventElapsedTime(&length, timer.start, timer.end));
    first = std::min<double>(first, start), last = std::max(last, double(start) + length);
  }
  return (last - first) / 1000;
}

inline double median(std::vector<double> times) {
  std::sort(times.begin(), times.end());
  return (times[(times.size() - 1) / 2] + times[times.size() / 2]) / 2;
}
