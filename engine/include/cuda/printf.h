// Wraps CUDA's printf, which silently drops lines when its buffer is full. Each call first adds the
// most buffer space that it could use to a counter, which the host compares with the buffer's size.

extern "C" {
__device__ unsigned long long hipscen_printf_bytes;
}

__device__ inline unsigned long long hipscen_text_bytes(const char *text) {
  unsigned long long length = 0;
  while (text && text[length])
    ++length;
  return length + 16; // With its terminator and padding.
}

// Walks a format. `next` gives each conversion's letter, or '*' for a width that is an argument.
struct hipscen_conversions {
  const char *at;
  bool inside;

  __device__ char next() {
    while (at && *at) {
      const char c = *at++;
      const char lower = char(c | ' ');
      if (c == '%') {
        inside = !inside;
      } else if (inside && c == '*') {
        return c;
      } else if (inside && lower >= 'a' && lower <= 'z' && lower != 'h' && lower != 'l' &&
                 lower != 'j' && lower != 't' && lower != 'z') {
        inside = false;
        return c;
      }
    }
    return 0;
  }
};

template <class Type> __device__ const char *hipscen_as_text(Type *pointer) {
  return (const char *)pointer;
}
template <class Type> __device__ const char *hipscen_as_text(Type) { return nullptr; }

template <class... Types> __device__ int hipscen_printf(const char *format, Types... arguments) {
  // A call takes whole slots of the buffer. The sizes of the headers are overestimates, to be safe.
  constexpr unsigned long long slot_bytes = 256, payload_bytes = 192;
  constexpr unsigned long long header_bytes = 48, argument_bytes = 16;
  const char *const texts[] = {hipscen_as_text(arguments)..., nullptr};
  hipscen_conversions conversions = {format, false};
  unsigned long long bytes = header_bytes + hipscen_text_bytes(format);
  for (int index = 0; index < int(sizeof...(Types)); ++index)
    bytes += argument_bytes + (conversions.next() == 's' ? hipscen_text_bytes(texts[index]) : 0);
  atomicAdd(&hipscen_printf_bytes, (bytes + payload_bytes - 1) / payload_bytes * slot_bytes);
  return printf(format, arguments...);
}

namespace std {
using ::hipscen_printf;
}

#define printf(...) hipscen_printf(__VA_ARGS__)
