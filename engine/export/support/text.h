// Checks of the text that the case prints. White space counts.
// Defines: check_text check_lines check_in_order check_absent

// Gives no verdict if CUDA's printf buffer may have filled, since a dropped line would pass as
// absent. A printf call takes at most about a KiB of that buffer for each byte that it prints.
inline void need_whole_output(size_t printf_buffer) {
  if (!has_failed && output_of(STDOUT).size() >= printf_buffer / 1024)
    cannot_judge("printf may have dropped lines");
}

inline void check_text(const char *place, Channel channel, std::string_view expected) {
  const std::string text = output_of(channel);
  const auto first = std::mismatch(text.begin(), text.end(), expected.begin(), expected.end());
  const size_t line = 1 + std::count(text.begin(), first.first, '\n');
  if (text != expected)
    report(place, "the text differs at line " + std::to_string(line));
}

inline void check_lines(const char *place, Channel channel, bool allows_others,
                        std::initializer_list<std::pair<std::string_view, size_t>> expected) {
  const std::string text = output_of(channel);
  std::map<std::string_view, size_t> found;
  for (size_t start = 0, end; start < text.size(); start = end + 1) {
    end = std::min(text.find('\n', start), text.size());
    ++found[std::string_view(text).substr(start, end - start)];
  }
  const auto differs = [&](std::string_view line, size_t wanted, size_t count) {
    report(place, "expected " + std::to_string(wanted) + ", got " + std::to_string(count) + ": \"" +
                      std::string(line) + "\"");
  };
  for (const auto &[line, wanted] : expected)
    if (const size_t count = std::exchange(found[line], 0); count != wanted)
      differs(line, wanted, count);
  for (const auto &[line, count] : found)
    if (count > 0 && !allows_others)
      return differs(line, 0, count);
}

struct Pattern {
  std::string shown;
  // Gives the end of the first match from a position on, or npos.
  std::function<size_t(const std::string &, size_t)> find_end;
};

inline Pattern literal(std::string_view wanted) {
  return {std::string(wanted), [wanted](const std::string &text, size_t from) {
            const size_t start = text.find(wanted, from);
            return start == std::string::npos ? start : start + wanted.size();
          }};
}

inline void check_in_order(const char *place, Channel channel,
                           std::initializer_list<Pattern> patterns) {
  const std::string text = output_of(channel);
  size_t position = 0;
  for (const Pattern &pattern : patterns)
    if ((position = pattern.find_end(text, position)) == std::string::npos)
      return report(place, "\"" + pattern.shown + "\" is not in the output, in its turn");
}

inline void check_absent(const char *place, Channel channel, const Pattern &pattern) {
  if (pattern.find_end(output_of(channel), 0) != std::string::npos)
    report(place, "\"" + pattern.shown + "\" must be absent from the output");
}
