// The CPU device's Thrust: the parts that mirror `std`. source/cpu_libraries.rs reads this list.
//
// Gives: pair make_pair tuple make_tuple tuple_element tuple_size get tie swap min max
// Gives: plus minus multiplies divides modulus negate minimum maximum equal_to not_equal_to
// Gives: less less_equal greater greater_equal logical_and logical_or bit_and bit_or bit_xor
// Gives: complex conj abs arg norm polar exp log sqrt pow
#pragma once

#include <algorithm>
#include <complex>
#include <functional>
#include <tuple>

namespace thrust {

using std::abs, std::arg, std::complex, std::conj, std::exp, std::log, std::norm, std::polar;
using std::bit_and, std::bit_or, std::bit_xor, std::logical_and, std::logical_or;
using std::divides, std::minus, std::modulus, std::multiplies, std::negate, std::plus;
using std::equal_to, std::greater, std::greater_equal, std::less, std::less_equal;
using std::get, std::make_pair, std::make_tuple, std::pair, std::tie, std::tuple;
using std::max, std::min, std::not_equal_to, std::pow, std::sqrt, std::swap;
using std::tuple_element, std::tuple_size;

template <class = void> struct minimum {
  template <class Value> Value operator()(const Value &a, const Value &b) const {
    return a < b ? a : b;
  }
};

template <class = void> struct maximum {
  template <class Value> Value operator()(const Value &a, const Value &b) const {
    return a < b ? b : a;
  }
};

} // namespace thrust
