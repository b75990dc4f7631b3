// Buffers. A buffer without initial values is filled with poison, a pattern that shows an element
// to be unwritten. Most buffers lie between two guards, whose bytes change if a kernel overruns.
// Defines: Buffer Storage

enum Memory { DEVICE, PINNED, MANAGED, PAGEABLE };

// Gives the bits of the element at each index.
using Values = std::function<uint64_t(int64_t)>;

// `checks_begun` numbers the checks, so that each check downloads a buffer only once.
int checks_begun = 0, buffers_declared = 0;

struct Storage {
  const char *label;
  Type type;
  size_t len;
  Memory memory;
  int device;
  size_t stride = size_of(type), guard_bytes = 1024;
  std::optional<bool> coherent;
  Values first_values;
  // The patterns of poison that may be found in this buffer: its own, or copied from others.
  std::vector<uint32_t> poisons;
  // A field lies at an offset in each of its parent's structs.
  Storage *parent = nullptr;
  size_t offset = 0;
  std::vector<Storage *> fields;
  char *start = nullptr;
  bool exists = false, is_variable = false, is_input = false;
  int number = buffers_declared++, read_in_check = -1;
  std::vector<char> now, at_first;

  Storage(const char *label, Type type, size_t len, Memory memory, int device)
      : label(label), type(type), len(len), memory(memory), device(device) {}

  void be_field_of(Storage &structs, size_t offset_in_struct) {
    parent = &structs, offset = offset_in_struct;
    structs.fields.push_back(this);
  }

  void be_variable(const void *symbol) {
    use_device(device);
    CHECK(hipGetSymbolAddress((void **)&start, symbol));
    exists = is_variable = true, guard_bytes = 0;
    static std::vector<const Storage *> earlier;
    for (const Storage *other : earlier)
      if (other->device == device && other->start < at(len) && start < other->at(other->len))
        report(label, std::string("it is the same variable as ") + other->label);
    earlier.push_back(this);
  }

  char *at(size_t index) const { return start + index * stride; }

  static uint64_t poison_at(uint32_t pattern, size_t index, size_t size) {
    const uint32_t twice[] = {pattern, pattern};
    return word_at((const char *)twice + index * size % 4, size);
  }

  void poison(uint32_t pattern) {
    first_values = [pattern = run_number ? filler_of(type) : pattern, this](int64_t i) {
      return poison_at(pattern, i, size_of(type));
    };
  }

  bool hides_poison() const { return !is_float(type) && size_of(type) < 4 && type != BOOL; }

  bool holds_filler(uint64_t word) const {
    for (const uint32_t pattern : poisons)
      for (size_t index = 0; index < 4; ++index)
        if (word == poison_at(run_number ? filler_of(type) : pattern, index, size_of(type)))
          return true;
    return false;
  }

  bool is_poison(uint64_t word) const {
    return run_number == 0 && !hides_poison() && holds_filler(word);
  }

  void allocate() {
    const size_t bytes = std::max<size_t>(1, len * stride + 2 * guard_bytes);
    void *base = nullptr;
    use_device(device);
    if (memory == DEVICE)
      CHECK(hipMalloc(&base, bytes));
    else if (memory == MANAGED)
      CHECK(hipMallocManaged(&base, bytes));
    else if (memory == PINNED)
      CHECK(allocate_pinned(&base, bytes, coherent));
    else if (posix_memalign(&base, 256, bytes) != 0)
      throw RuntimeError{hipErrorOutOfMemory, "posix_memalign"};
    start = (char *)base + guard_bytes, exists = true;
  }

  void release() {
    exists = false;
    if (memory == PAGEABLE)
      return std::free(start - guard_bytes);
    CHECK(memory == PINNED ? free_pinned(start - guard_bytes) : hipFree(start - guard_bytes));
  }

  void transfer(void *to, const void *from, size_t bytes) const {
    if (bytes == 0)
      return;
    if (memory == PINNED || memory == PAGEABLE)
      return (void)std::memcpy(to, from, bytes);
    int current = 0;
    CHECK(hipGetDevice(&current));
    use_device(device);
    CHECK(hipMemcpy(to, from, bytes, hipMemcpyDefault));
    CHECK(hipStreamSynchronize(nullptr));
    CHECK(hipSetDevice(current));
  }

  std::vector<char> download(const char *from, size_t count) const {
    std::vector<char> bytes(count);
    transfer(bytes.data(), from, count);
    return bytes;
  }

  // A guard holds floats between 1 and 2, so that `+= 1` changes it. They differ for each buffer
  // and side. A rerun puts its filler there: the zeros or extremes that then stand in for poison.
  std::vector<char> guard(int side) const {
    const Type real = is_float(type) && size_of(type) > 1 ? type : F32;
    const uint64_t one = cast(real, 1.0), fraction = cast(real, 2.0) - one - 1;
    const uint64_t ordinal = 2 * number + side;
    std::vector<char> bytes(guard_bytes);
    for (size_t index = 0; index < guard_bytes / size_of(real); ++index) {
      const uint64_t scattered = mix(ordinal << 16 | index) & fraction & ~uint64_t(0x7f);
      const uint64_t word = one | scattered | (2 + (ordinal + index) % 125);
      const uint64_t held = run_number ? poison_at(filler_of(type), index, size_of(real)) : word;
      std::memcpy(&bytes[index * size_of(real)], &held, size_of(real));
    }
    return bytes;
  }

  char *guard_place(int side) const { return side ? at(len) : start - guard_bytes; }

  void check_index(uint64_t index) const {
    if (index >= len)
      throw Failure{"index " + std::to_string(int64_t(index)) + " is out of range for " + label};
  }

  uint64_t first_word(int64_t index) {
    check_index(index);
    const size_t size = size_of(type);
    if (at_first.empty()) {
      std::vector<char> bytes(len * size);
      for (size_t each = 0; each < len; ++each) {
        const uint64_t word = first_values(each);
        std::memcpy(&bytes[each * size], &word, size);
      }
      at_first.swap(bytes);
    }
    return word_at(&at_first[index * size], size);
  }

  void initialise() {
    for (const int side : {0, 1})
      transfer(guard_place(side), guard(side).data(), guard_bytes);
    // A module's variable keeps its own values in the fields that the spec gives none.
    std::vector<char> bytes =
        is_variable ? download(start, len * stride) : std::vector<char>(len * stride);
    bool is_set = false;
    for (Storage *member : fields.empty() ? std::vector<Storage *>{this} : fields)
      for (size_t index = 0; member->first_values && index < len; ++index, is_set = true) {
        const uint64_t word = member->first_word(index);
        std::memcpy(&bytes[index * stride + member->offset], &word, size_of(member->type));
      }
    if (is_set)
      transfer(start, bytes.data(), bytes.size());
  }

  uint64_t word(int64_t index) {
    check_index(index);
    Storage &owner = parent ? *parent : *this;
    if (owner.read_in_check != checks_begun) {
      owner.now = owner.download(owner.start, len * owner.stride);
      owner.read_in_check = checks_begun;
    }
    return word_at(&owner.now[index * owner.stride + offset], size_of(type));
  }

  std::string element(int64_t index) const { return label + ("[" + std::to_string(index) + "]"); }

  // Whether 8 bytes of poison, perhaps shifted by a copy, start at `first`: too many to be chance.
  bool starts_poison_run(size_t first) {
    const size_t size = size_of(type), count = 8 / size;
    uint64_t bytes = 0;
    for (size_t each = 0; each < count && first + count <= len; ++each)
      bytes |= word(first + each) << 8 * size * each;
    for (const uint32_t pattern : poisons)
      for (const int shift : {0, 8, 16, 24})
        if (uint32_t(bytes) == bytes >> 32 && uint32_t(bytes >> shift) == pattern)
          return run_number == 0;
    return false;
  }

  void check_narrow_is_written(int64_t index) {
    if (hides_poison() && holds_filler(word(index)) &&
        (starts_poison_run(index) || has_held_every_filler(checks_begun, number, index)))
      throw Failure{element(index) + " was never written"};
  }

  uint64_t written_word(int64_t index) {
    if (is_poison(word(index)))
      throw Failure{element(index) + " was never written"};
    check_narrow_is_written(index);
    return word(index);
  }

  // Describes the first element that differs from its initial value, if there is one.
  std::optional<std::string> first_change() {
    const auto is_nan = [&](uint64_t word) { return std::isnan(decode<double>(type, word)); };
    for (size_t index = 0; index < len; ++index)
      if (const uint64_t was = first_word(index), is = word(index);
          was != is && !(is_nan(was) && is_nan(is)))
        return element(index) + " changed from " + show(type, was) + " to " + show(type, is);
    return std::nullopt;
  }

  // Checks that the guards are intact, and that a buffer which is only an input is unchanged.
  void inspect() {
    if (!exists)
      return;
    ++checks_begun;
    for (const int side : {0, 1})
      if (download(guard_place(side), guard_bytes) != guard(side))
        report(label, side ? "it was written past its end" : "it was written before its start");
    for (Storage *member : fields.empty() ? std::vector<Storage *>{this} : fields)
      if (const auto change = member->is_input ? member->first_change() : std::nullopt)
        report(member->label, "no step may write it, but " + *change);
  }
};

template <Type held> struct Buffer : Storage {
  Buffer(const char *label, size_t len, Memory memory, int device)
      : Storage(label, held, len, memory, device) {}

  template <class Formula> void init(Formula formula) {
    first_values = [formula](int64_t i) { return store(held, formula(i)); };
  }

  Wide<held> operator[](int64_t index) { return decode<Wide<held>>(held, written_word(index)); }
  WideBits<held> bits(int64_t index) { return written_word(index); }
  Wide<held> initial(int64_t index) { return decode<Wide<held>>(held, first_word(index)); }
  WideBits<held> initial_bits(int64_t index) { return first_word(index); }
};
