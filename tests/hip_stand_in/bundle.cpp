// Reads offload bundles, plain and compressed, as HIP 6.3 does.
#include "bundle.h"
#include "runtime.h"

#include <cstdint>
#include <cstring>
#include <dlfcn.h>

namespace stand_in {
namespace {

constexpr char plain_magic[] = "__CLANG_OFFLOAD_BUNDLE__", compressed_magic[] = "CCOB";

bool skip(const char *&at, const char *magic) {
  bool is_there = strncmp(at, magic, strlen(magic)) == 0;
  at += is_there ? strlen(magic) : 0;
  return is_there;
}

template <class Number> Number take(const char *&at) {
  Number number;
  memcpy(&number, at, sizeof number);
  at += sizeof number;
  return number;
}

// `at` is after the magic. Like HIP 6.3, this knows only version 2 of the header.
std::string decompress(const char *at) {
  constexpr unsigned zstd = 1, header_bytes = 24;
  auto version = take<uint16_t>(at), method = take<uint16_t>(at);
  auto total = take<uint32_t>(at), raw = take<uint32_t>(at);
  take<uint64_t>(at); // The hash.
  require(version == 2 && method == zstd && total >= header_bytes, InvalidImage);
  static void *library = dlopen("libzstd.so.1", RTLD_NOW);
  if (!library)
    die("stand-in: a compressed bundle needs libzstd.so.1\n");
  using Decompress = size_t(void *, size_t, const void *, size_t);
  auto inflate = reinterpret_cast<Decompress *>(dlsym(library, "ZSTD_decompress"));
  std::string plain(raw, 0);
  require(inflate(plain.data(), raw, at, total - header_bytes) == raw, InvalidImage);
  return plain;
}

} // namespace

// A feature that the code leaves out matches anything, and one that it states must match.
bool runs_here(const std::string &wanted) {
  std::string own = std::string(target) + ":";
  for (size_t start = 0, end; start <= wanted.size(); start = end + 1) {
    end = std::min(wanted.find(':', start), wanted.size());
    std::string part = wanted.substr(start, end - start) + ":";
    if (start == 0 ? own.find(part) != 0 : own.find(":" + part) == std::string::npos)
      return false;
  }
  return true;
}

const void *choose_code(const void *image, std::string &unpacked) {
  require(image, InvalidImage);
  auto start = static_cast<const char *>(image), at = start;
  if (skip(at, compressed_magic)) {
    unpacked = decompress(at);
    start = at = unpacked.c_str();
  }
  if (!skip(at, plain_magic))
    return start;
  for (auto left = take<uint64_t>(at); left > 0; --left) {
    auto offset = take<uint64_t>(at), size = take<uint64_t>(at), length = take<uint64_t>(at);
    std::string id(at, length);
    const char *wanted = id.c_str();
    at += length;
    if (size != 0 && skip(wanted, "hipv4-amdgcn-amd-amdhsa--") && runs_here(wanted))
      return start + offset;
  }
  throw NoBinaryForGpu;
}

} // namespace stand_in
