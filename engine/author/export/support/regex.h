// Patterns that are regular expressions.

inline Pattern matching(const char *source, std::regex::flag_type flags = {}) {
  const std::regex regex(source, std::regex::ECMAScript | flags);
  return {source, [regex](const std::string &text, size_t from) {
            // The spec's expressions match characters, and only \n ends their lines.
            for (const unsigned char byte : text)
              if (byte > 127 || byte == '\r')
                cannot_judge("std::regex would misread this output, which is not plain ASCII");
            std::smatch found;
            const auto before = from > 0 ? std::regex_constants::match_prev_avail
                                         : std::regex_constants::match_default;
            return std::regex_search(text.begin() + from, text.end(), found, regex, before)
                       ? size_t(found[0].second - text.begin())
                       : std::string::npos;
          }};
}
