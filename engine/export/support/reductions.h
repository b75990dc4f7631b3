// Reductions over start..end. A NaN term makes the least and the greatest NaN.
// Defines: lesser greater sum_of least_of greatest_of true_for_any true_for_all check_ranges

template <class Number> Number lesser(Number a, Number b) { return b < a || b != b ? b : a; }
template <class Number> Number greater(Number a, Number b) { return b > a || b != b ? b : a; }

struct Terms {
  __int128 start, end;

  Terms(__int128 start, __int128 end) : start(start), end(end) {
    if (end - start > int64_t(1) << 40 || (end > start && end > INT64_MAX))
      throw Failure{"a range is too large to go through"};
  }

  __int128 first() const {
    if (end <= start)
      throw Failure{"the least or greatest of an empty range has no value"};
    return start;
  }
};

// What the current check has seen of one range. A range such as 0..i is rightly empty for some i,
// so an empty or reversed range is reported only if it never had any terms.
struct RangeUses {
  bool has_had_terms = false;
  const char *mistake = nullptr;
};
inline std::map<int, RangeUses> range_uses;

inline Terms watched(int number, bool needs_terms, __int128 start, __int128 end) {
  RangeUses &uses = range_uses[number];
  if (start < end)
    uses.has_had_terms = true;
  else if (start > end)
    uses.mistake = "a range is reversed";
  else if (needs_terms)
    uses.mistake = "this looks at nothing: a range is empty";
  return {start, end};
}

inline void check_ranges() {
  for (const auto &[number, uses] : range_uses)
    if (uses.mistake && !uses.has_had_terms)
      throw Failure{uses.mistake};
}

template <class Number, bool is_exact = false, class Term> Number sum_of(Terms range, Term term) {
  Number total = 0;
  for (__int128 k = range.start; k < range.end; ++k)
    if constexpr (is_exact)
      total = exact<I64>(__int128(total) + term(k));
    else
      total += Number(term(k));
  return total;
}

template <class Number, class Term> Number least_of(Terms range, Term term) {
  Number least = term(range.first());
  for (__int128 k = range.start + 1; k < range.end; ++k)
    least = lesser<Number>(least, term(k));
  return least;
}

template <class Number, class Term> Number greatest_of(Terms range, Term term) {
  Number greatest = term(range.first());
  for (__int128 k = range.start + 1; k < range.end; ++k)
    greatest = greater<Number>(greatest, term(k));
  return greatest;
}

template <class Term> bool true_for_any(Terms range, Term term) {
  for (__int128 k = range.start; k < range.end; ++k)
    if (term(k))
      return true;
  return false;
}

template <class Term> bool true_for_all(Terms range, Term term) {
  return !true_for_any(range, [&](int64_t k) { return !term(k); });
}

// Caches a reduction that is the same for every element. Each lambda's type gets its own `total`.
template <class Reduction> auto once(Reduction reduce) {
  static const auto total = reduce();
  return total;
}
