// The functions that expressions use besides C++'s operators.
// Defines: to bits no_value divide modulo cdiv shift_count minimum maximum minimum_number
// Defines: maximum_number magnitude item

template <Type type, class Number> Wide<type> to(Number value) {
  return decode<Wide<type>>(type, cast(type, value));
}
template <Type type, class Number> WideBits<type> bits(Number value) { return cast(type, value); }

template <class Number> Number no_value(const char *why) { throw Failure{why}; }

template <class Number> Number divide(Number a, Number b) {
  if (b == 0)
    throw Failure{"a division by zero"};
  return std::is_same_v<Number, int64_t> && b == Number(-1) ? -a : a / b;
}
template <class Number> Number modulo(Number a, Number b) { return a - divide(a, b) * b; }
template <class Number> Number cdiv(Number a, Number b) {
  return divide(a, b) + (modulo(a, b) != 0 && (a > 0) == (b > 0));
}

template <class Number> Number magnitude(Number a) { return a < 0 ? -a : a; }

inline int shift_count(uint64_t count) {
  return count < 64 ? int(count) : no_value<int>("a shift is not by 0 to 63");
}

// All four take -0.0 to be below 0.0. The first two return a NaN operand, and the others ignore it.
template <class Number> Number minimum(Number a, Number b) {
  return a == a && (b != b || b < a || (a == b && std::signbit(double(b)))) ? b : a;
}
template <class Number> Number maximum(Number a, Number b) {
  return a == a && (b != b || b > a || (a == b && !std::signbit(double(b)))) ? b : a;
}
template <class Number> Number minimum_number(Number a, Number b) {
  return a != a ? b : b != b ? a : minimum(a, b);
}
template <class Number> Number maximum_number(Number a, Number b) {
  return a != a ? b : b != b ? a : maximum(a, b);
}

template <class Number> Number item(std::initializer_list<Number> items, uint64_t index) {
  return index < items.size() ? items.begin()[index]
                              : no_value<Number>("an index is out of range for its array");
}
