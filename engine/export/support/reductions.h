// Reductions over start..end. In the least and the greatest, a NaN wins.

template <class Number> Number lesser(Number a, Number b) { return b < a || b != b ? b : a; }
template <class Number> Number greater(Number a, Number b) { return b > a || b != b ? b : a; }

inline void check_range(__int128 start, __int128 end, bool needs_a_term) {
  if (end - start > int64_t(1) << 40 || (end > start && end > INT64_MAX))
    throw Failure{"a range is too large to go through"};
  if (needs_a_term && end <= start)
    throw Failure{"the least or greatest of an empty range has no value"};
}

template <class Number, class Term> Number sum_of(__int128 start, __int128 end, Term term) {
  check_range(start, end, false);
  Number total = 0;
  for (__int128 k = start; k < end; ++k)
    total += Number(term(k));
  return total;
}

template <class Number, class Term> Number least_of(__int128 start, __int128 end, Term term) {
  check_range(start, end, true);
  Number least = term(start);
  for (__int128 k = start + 1; k < end; ++k)
    least = lesser<Number>(least, term(k));
  return least;
}

template <class Number, class Term> Number greatest_of(__int128 start, __int128 end, Term term) {
  check_range(start, end, true);
  Number greatest = term(start);
  for (__int128 k = start + 1; k < end; ++k)
    greatest = greater<Number>(greatest, term(k));
  return greatest;
}

template <class Term> bool true_for_any(__int128 start, __int128 end, Term term) {
  check_range(start, end, false);
  for (__int128 k = start; k < end; ++k)
    if (term(k))
      return true;
  return false;
}

template <class Term> bool true_for_all(__int128 start, __int128 end, Term term) {
  return !true_for_any(start, end, [&](int64_t k) { return !term(k); });
}

// For a reduction that is the same for every element. Each lambda has a type of its own.
template <class Reduction> auto once(Reduction reduce) {
  static const auto total = reduce();
  return total;
}
