// The case runs in a child process, so that its output is judged even if the runtime aborts.
// Defines: attempt_in_child

enum Channel { STDOUT, STDERR, BOTH };

FILE *captured[2];

// Shared memory through which the child reports to its parent.
struct Progress {
  bool is_complete, has_failed;
  char allowed_deaths[1024];
} *progress;

inline void allow_death(const std::vector<std::string> &outcomes) {
  std::string all;
  for (const std::string &outcome : outcomes)
    all += " " + outcome + " ";
  std::snprintf(progress->allowed_deaths, sizeof progress->allowed_deaths, "%s", all.c_str());
  progress->has_failed = has_failed;
}

inline std::string output_of(Channel channel) {
  std::string text;
  char block[1 << 16];
  const int file = fileno(captured[channel == STDERR]);
  for (ssize_t count; (count = pread(file, block, sizeof block, text.size())) > 0;)
    text.append(block, count);
  return text;
}

// ROCm aborts when a kernel dies, and prints why. Returns whether the case expects that reason.
inline bool is_allowed_death(const std::string &errors) {
  const char *const messages[][2] = {{"Device-side assertion `", " assert "},
                                     {"Memory access fault by GPU", " memory_fault "},
                                     {"HSA_STATUS_ERROR_MEMORY_FAULT", " memory_fault "},
                                     {"MEMORY_APERTURE_VIOLATION", " memory_fault "},
                                     {"Memory Fault Error", " memory_fault "}};
  for (const auto &words : messages)
    if (errors.find(words[0]) != std::string::npos)
      return std::strstr(progress->allowed_deaths, words[1]);
  return false;
}

inline void attempt_in_child(void (*run)(), unsigned timeout_seconds, bool merges_output) {
  captured[0] = std::tmpfile(), captured[1] = merges_output ? captured[0] : std::tmpfile();
  progress = (Progress *)mmap(nullptr, sizeof(Progress), PROT_READ | PROT_WRITE,
                              MAP_SHARED | MAP_ANONYMOUS, -1, 0);
  const pid_t child = captured[0] && captured[1] && progress != MAP_FAILED ? fork() : -1;
  if (child == 0) {
    verdicts = fdopen(dup(2), "w");
    for (const int stream : {0, 1}) {
      fcntl(fileno(captured[stream]), F_SETFL, O_APPEND);
      dup2(fileno(captured[stream]), stream + 1);
    }
    setvbuf(stdout, nullptr, _IOLBF, 0);
    attempt(run, timeout_seconds);
    progress->is_complete = true, progress->has_failed = has_failed;
    std::exit(0);
  }
  int status = 0;
  if (child < 0 || waitpid(child, &status, 0) != child)
    cannot_judge("it cannot start a child process");
  const std::string printed = output_of(STDOUT), errors = output_of(STDERR);
  std::fwrite(printed.data(), 1, printed.size(), stdout);
  std::fflush(stdout);
  std::fwrite(errors.data(), 1, merges_output ? 0 : errors.size(), stderr);
  if (WIFEXITED(status) && WEXITSTATUS(status) == 2)
    std::exit(2);
  has_failed = progress->has_failed;
  if (WIFSIGNALED(status) ? !is_allowed_death(errors) : status != 0 || !progress->is_complete)
    report("the case", "it ended early, with the wait status " + std::to_string(status));
}
