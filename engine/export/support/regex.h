// Text patterns that are regular expressions.
// Defines: matching

// Runs `work` with a large stack, since std::regex recurses for each character that it matches.
inline void with_stack(size_t bytes, std::function<void()> work) {
  const auto start = [](void *work) -> void * {
    (*(std::function<void()> *)work)();
    return nullptr;
  };
  pthread_attr_t attributes;
  pthread_t thread;
  if (pthread_attr_init(&attributes) || pthread_attr_setstacksize(&attributes, bytes) ||
      pthread_create(&thread, &attributes, start, &work) || pthread_join(thread, nullptr))
    cannot_judge("the output is too long for std::regex");
}

inline Pattern matching(const char *source, std::regex::flag_type flags = {}) {
  std::regex regex;
  try {
    regex.assign(source, std::regex::ECMAScript | flags);
  } catch (const std::regex_error &) {
    cannot_judge(std::string("std::regex cannot read the pattern ") + source);
  }
  return {source, [regex](const std::string &text, size_t from) {
            // hipscen matches characters, not bytes, and only \n ends its lines.
            for (const unsigned char byte : text)
              if (byte > 127 || byte == '\r')
                cannot_judge("std::regex would misread this output, which is not plain ASCII");
            const auto before = from > 0 ? std::regex_constants::match_prev_avail
                                         : std::regex_constants::match_default;
            size_t end = std::string::npos;
            with_stack((8 << 20) + 2048 * text.size(), [&] {
              std::smatch found;
              if (std::regex_search(text.begin() + from, text.end(), found, regex, before))
                end = found[0].second - text.begin();
            });
            return end;
          }};
}
