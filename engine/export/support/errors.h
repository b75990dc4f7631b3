// Runs a step that must fail. The step runs alone, so that any error is its own.
// Defines: expect_error

inline void expect_error(const char *place, std::initializer_list<std::string> allowed,
                         bool may_end_the_case, const std::function<void()> &step) {
  wait_for_all_devices();
  std::string name = "success", meaning = "success";
  if (may_end_the_case)
    allow_death(allowed);
  try {
    step();
    CHECK(hipDeviceSynchronize());
  } catch (const RuntimeError &error) {
    name = hipGetErrorName(error.status);
    meaning = meaning_of(error.status, error.call == std::string("the launch"));
    (void)hipGetLastError();
  }
  const auto allows = [&](const std::string &outcome) {
    return std::count(allowed.begin(), allowed.end(), outcome) > 0;
  };
  if (!allows(name) && !allows(meaning))
    report(place, "the step must fail with " + *allowed.begin() + ", but got " + name);
  if (meaning != "memory_fault" && meaning != "assert" && meaning != "trap")
    return allow_death({});
  if (!may_end_the_case)
    report(place, "a fault ends the case, so what follows would never run");
  throw Ended{};
}
