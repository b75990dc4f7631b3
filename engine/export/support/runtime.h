// Reports the verdict, checks the runtime's statuses, and maps the case's devices to GPUs.
// Defines: conclude

FILE *verdicts = stderr;
bool has_failed = false;

inline void report(const std::string &place, const std::string &what) {
  std::fprintf(verdicts, "%s: %s\n", place.c_str(), what.c_str());
  std::fflush(verdicts);
  has_failed = true;
}

[[noreturn]] inline void cannot_judge(const std::string &why) {
  std::fprintf(verdicts, "NO VERDICT: %s\n", why.c_str());
  std::fflush(nullptr);
  _exit(2);
}

struct RuntimeError {
  hipError_t status;
  const char *call;
};

inline void check_status(hipError_t status, const char *call) {
  if (status != hipSuccess)
    throw RuntimeError{status, call};
}
#define CHECK(...) check_status(__VA_ARGS__, #__VA_ARGS__)

// Thrown once the fault that the case expects has happened.
struct Ended {};

int gpu_count = 0, device_count = 0;

// The case's devices share GPUs if there are too few.
inline int gpu(int device) { return device % gpu_count; }
inline void use_device(int device) { CHECK(hipSetDevice(gpu(device))); }

inline void need_devices(int devices, int least_gpus) {
  if (hipGetDeviceCount(&gpu_count) != hipSuccess || gpu_count < least_gpus)
    cannot_judge("it needs " + std::to_string(least_gpus) + " or more GPUs");
  device_count = devices;
}

inline void wait_for_all_devices() {
  int current = 0;
  CHECK(hipGetDevice(&current));
  for (int device = 0; device < device_count; ++device) {
    use_device(device);
    CHECK(hipDeviceSynchronize());
  }
  CHECK(hipSetDevice(current));
  std::fflush(nullptr);
}

inline hipStream_t make_stream(int device) {
  hipStream_t stream;
  use_device(device);
  CHECK(hipStreamCreateWithFlags(&stream, hipStreamNonBlocking));
  return stream;
}

inline hipEvent_t make_event(int device, unsigned flags = hipEventDisableTiming) {
  hipEvent_t event;
  use_device(device);
  CHECK(hipEventCreateWithFlags(&event, flags));
  return event;
}

// Runs the case under a time limit, and reports any error that ends it.
inline void attempt(void (*run)(), unsigned timeout_seconds) {
  std::signal(SIGALRM, [](int) {
    const char message[] = "FAIL: the time is up\n";
    [[maybe_unused]] const auto written = write(fileno(verdicts), message, sizeof message - 1);
    _exit(1);
  });
  alarm(timeout_seconds);
  try {
    run();
  } catch (const RuntimeError &error) {
    report(error.call, hipGetErrorName(error.status));
  } catch (const Failure &failure) {
    report("an initial value", failure.why);
  } catch (const Ended &) {
  }
}

inline int conclude() {
  std::fprintf(verdicts, has_failed ? "FAIL\n" : "PASS\n");
  return has_failed;
}

// Picks the overload that returns void, for a kernel named like a system function such as `write`.
template <class... Parameters> auto as_kernel(void (*kernel)(Parameters...)) { return kernel; }
