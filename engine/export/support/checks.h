// Checks of values, over the elements first..end. Each failure is reported, and the case goes on.
// Defines: check_that check_all check_equals

inline void judge(const char *place, const std::function<void()> &check) {
  ++checks_begun;
  try {
    range_uses.clear();
    check();
    check_ranges();
  } catch (const Failure &failure) {
    report(place, failure.why);
  }
}

inline void check_that(const char *place, const std::function<bool()> &condition) {
  judge(place, [&] {
    if (!condition())
      throw Failure{"the condition is false"};
  });
}

// Fails if a buffer has changed which the previous check took as an unchanged input.
inline void check_unchanged(const char *place, Storage &buffer) {
  judge(place, [&] {
    if (const auto change = buffer.first_change())
      throw Failure{"the check takes its input as the kernel left it, and " + *change};
  });
}

inline void check_all(const char *place, Storage &buffer, size_t first, size_t end,
                      const std::function<bool(int64_t)> &condition) {
  judge(place, [&] {
    for (size_t index = first; index < end; ++index) {
      if (!condition(index))
        throw Failure{"the condition is false at " + buffer.element(index) + ", which is " +
                      show(buffer.type, buffer.word(index))};
    }
  });
}

// Every limit that is given must hold. With no limit, floats must be the same number.
struct Tolerance {
  std::optional<double> most_abs, most_rel, most_rel_rms;
  std::optional<uint64_t> most_ulp;
  bool is_unordered = false, is_nan_meant = false;

  Tolerance &abs(double most) { return most_abs = most, *this; }
  Tolerance &rel(double most) { return most_rel = most, *this; }
  Tolerance &rel_rms(double most) { return most_rel_rms = most, *this; }
  Tolerance &ulp(uint64_t most) { return most_ulp = most, *this; }
  Tolerance &unordered() { return is_unordered = true, *this; }
  Tolerance &nan_is_meant() { return is_nan_meant = true, *this; }
};

// The element's position among the type's values in order. 0.0 and -0.0 share a position.
inline __int128 rank_of(Type type, uint64_t word) {
  const uint64_t sign = mask_of(type) / 2 + 1;
  return is_float(type) && word & sign ? -__int128(word ^ sign) : to_integer(type, word);
}

inline uint64_t steps_between(Type type, uint64_t one, uint64_t other) {
  const __int128 steps = rank_of(type, one) - rank_of(type, other);
  return steps < 0 ? -steps : steps;
}

inline bool matches(const Storage &buffer, const Tolerance &most, uint64_t wanted, uint64_t found) {
  const Type type = buffer.type;
  // Poison, the pattern in unwritten memory, matches only an integer that is expected to have those
  // bits. Reruns with other patterns in that memory then confirm that the element was written.
  if (buffer.is_poison(found))
    return wanted == found && !is_float(type);
  if (wanted == found)
    return true;
  const double expected = decode<double>(type, wanted), actual = decode<double>(type, found);
  if (!std::isfinite(expected) || !std::isfinite(actual))
    return std::isnan(expected) && std::isnan(actual);
  const uint64_t steps = steps_between(type, wanted, found);
  const double bound = most.most_abs.value_or(0) + most.most_rel.value_or(0) * std::fabs(expected);
  const bool is_near =
      is_float(type) ? std::fabs(actual - expected) <= bound : (long double)steps <= bound;
  const bool has_bound = most.most_abs || most.most_rel;
  return (has_bound || most.most_ulp || most.most_rel_rms) && (!has_bound || is_near) &&
         (!most.most_ulp || steps <= *most.most_ulp);
}

// Refuses expected values that could not show a wrong result.
inline void check_reference(const Storage &buffer, const std::vector<uint64_t> &wanted,
                            const Tolerance &most) {
  // An output of all zeros has a relative RMS error of 1, so any lower limit rejects it.
  bool has_number = false, has_nonzero = false, rejects_zeros = most.most_rel_rms.value_or(1) < 1;
  for (const uint64_t word : wanted) {
    const double value = decode<double>(buffer.type, word);
    has_number |= !std::isnan(value);
    if (std::isfinite(value))
      has_nonzero |= value != 0, rejects_zeros |= !matches(buffer, most, word, 0);
  }
  if (!has_number && !most.is_nan_meant)
    throw Failure{"every expected value is NaN, so any NaN matches"};
  if (has_nonzero && !rejects_zeros)
    throw Failure{"the tolerance is so wide that all zeros would pass"};
}

inline void compare(Storage &buffer, size_t first, size_t end, const Values &expected,
                    const Tolerance &most) {
  const Type type = buffer.type;
  std::vector<uint64_t> wanted(end - first), found(end - first);
  for (size_t index = first; index < end; ++index)
    wanted[index - first] = expected(index), found[index - first] = buffer.word(index);
  const auto is_before = [type](uint64_t a, uint64_t b) {
    const bool a_nan = std::isnan(decode<double>(type, a));
    const bool b_nan = std::isnan(decode<double>(type, b));
    const __int128 lead = rank_of(type, b) - rank_of(type, a);
    return a_nan != b_nan ? b_nan : lead != 0 ? lead > 0 : a < b;
  };
  if (most.is_unordered)
    for (std::vector<uint64_t> *side : {&wanted, &found})
      std::sort(side->begin(), side->end(), is_before);

  size_t count = 0;
  std::string example;
  double error_norm = 0, expected_norm = 0;
  for (size_t at = 0; at < wanted.size(); ++at) {
    if (!matches(buffer, most, wanted[at], found[at]) && count++ == 0)
      example = "[" + std::to_string(first + at) + "] expected " + show(type, wanted[at]) +
                ", got " +
                (buffer.is_poison(found[at]) ? "poison (never written)" : show(type, found[at]));
    const double value = decode<double>(type, wanted[at]);
    if (most.most_rel_rms && std::isfinite(value)) {
      const double error = is_float(type) ? decode<double>(type, found[at]) - value
                                          : double(steps_between(type, wanted[at], found[at]));
      error_norm = std::hypot(error_norm, error);
      expected_norm = std::hypot(expected_norm, value);
    }
  }
  if (count > 0)
    throw Failure{buffer.label + std::string(most.is_unordered ? ", when sorted," : "") +
                  " differs in " + std::to_string(count) + " of " + std::to_string(end - first) +
                  " elements: " + example};
  const double rms = error_norm == 0 ? 0 : error_norm / std::min(expected_norm, DBL_MAX);
  if (most.most_rel_rms && !(rms <= *most.most_rel_rms))
    throw Failure{buffer.label + (" has a relative RMS error of " + show(F64, cast(F64, rms)))};
  for (size_t index = first; index < end; ++index)
    buffer.check_narrow_is_written(index);
  check_reference(buffer, wanted, most);
}

template <class Formula>
void check_equals(const char *place, Storage &buffer, size_t first, size_t end, Formula formula,
                  const Tolerance &most = {}) {
  const Values expected = [&](int64_t i) { return store(buffer.type, formula(i)); };
  judge(place, [&] { compare(buffer, first, end, expected, most); });
}
