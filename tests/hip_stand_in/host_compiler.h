// Compiles a program with the system's C++ compiler.
#pragma once

#include <string>
#include <vector>

namespace stand_in {

struct File {
  std::string name, text;
};

struct Compiled {
  // Empty if the compile failed.
  std::string code;
  std::string log;
};

// Takes hiprtc's options. No header is found but `headers` and those that the options lead to.
Compiled compile(const File &source, const std::vector<File> &headers,
                 const std::vector<std::string> &options);

} // namespace stand_in
