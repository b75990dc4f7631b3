// Sets environment variables and restarts the program, since a runtime may read them as it loads.
// Defines: need_environment

inline void need_environment(char **arguments,
                             std::initializer_list<std::pair<const char *, const char *>> wanted) {
  if (std::getenv("EXPORTED_CASE_RESTARTED"))
    return (void)unsetenv("EXPORTED_CASE_RESTARTED");
  for (const auto &[name, value] : wanted)
    value ? setenv(name, value, 1) : unsetenv(name);
  setenv("EXPORTED_CASE_RESTARTED", "1", 1);
  execv("/proc/self/exe", arguments);
  cannot_judge("it cannot start again with its environment");
}
