// A pass must not depend on memory that nothing wrote. So a program that has passed starts again,
// with another filler (a repeated pattern) in that memory. The first is poison, which is easy to
// recognise. To go straight to a run, set EXPORTED_CASE_RUN to its number.
// Defines: run_number

constexpr int RUNS = 4;
const char *const filler_names[RUNS] = {"poison", "zeros", "low values", "high values"};
int run_number = 0;

// The four bytes that repeat through a buffer of this type, in a run after the first.
inline uint32_t filler_of(Type type) {
  return run_number == 1 ? 0 : run_number == 2 ? type_facts[type].low : type_facts[type].high;
}

// Any value of an 8-bit or 16-bit integer is a likely result, so an element counts as unwritten
// only if it holds the filler in every run. Until then it is a candidate, which a file hands to the
// next run as four numbers: those of the next run, the check and the buffer, and the index.
using Candidate = std::array<uint64_t, 4>;
std::set<Candidate> candidates;
FILE *candidates_file = nullptr;

inline void choose_filler() {
  const char *const chosen = std::getenv("EXPORTED_CASE_RUN");
  int descriptor = -1;
  std::sscanf(chosen ? chosen : "0", "%d %d", &run_number, &descriptor);
  candidates_file = descriptor < 0 ? std::tmpfile() : fdopen(descriptor, "r+");
  if (!candidates_file || run_number < 0 || run_number >= RUNS)
    cannot_judge("it cannot make a temporary file, or EXPORTED_CASE_RUN is not 0 to 3");
  std::rewind(candidates_file);
  for (Candidate each; std::fread(&each, sizeof each, 1, candidates_file) == 1;)
    candidates.insert(each);
  if (run_number > 0)
    std::fprintf(stderr, "Again, with %s in unwritten memory.\n", filler_names[run_number]);
}

// Records an element that holds this run's filler. Returns whether it has now done so in all runs.
inline bool has_held_every_filler(uint64_t check, uint64_t buffer, uint64_t index) {
  if (run_number > 0 && !candidates.count({uint64_t(run_number), check, buffer, index}))
    return false;
  const Candidate next = {uint64_t(run_number + 1), check, buffer, index};
  if (candidates.insert(next).second && std::fwrite(&next, sizeof next, 1, candidates_file) != 1)
    cannot_judge("it cannot write to its temporary file");
  return run_number == RUNS - 1;
}

inline void confirm_with_next_filler(char **arguments) {
  if (has_failed || run_number == RUNS - 1)
    return;
  const std::string next =
      std::to_string(run_number + 1) + " " + std::to_string(fileno(candidates_file));
  setenv("EXPORTED_CASE_RUN", next.c_str(), 1);
  if (std::fflush(nullptr) == 0)
    execv("/proc/self/exe", arguments);
  cannot_judge("it cannot start again with another filler");
}
