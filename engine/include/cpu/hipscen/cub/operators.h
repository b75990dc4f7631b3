// CUB's operators, such as `Sum`, for the CPU device, and a helper for its reductions and scans.
#pragma once

namespace hipscen {

// The value that a thread gets where CUB defines no result: all ones, so that a use of it shows.
template <class Value> Value undefined(Value like) {
  __builtin_memset(static_cast<void *>(&like), 0xff, sizeof like);
  return like;
}

} // namespace hipscen

namespace cub {

template <class Index, class Payload> struct KeyValuePair {
  using Key = Index;
  using Value = Payload;
  Key key;
  Value value;

  KeyValuePair() = default;
  KeyValuePair(const Key &index, const Value &payload) : key(index), value(payload) {}
};

struct Sum {
  template <class A, class B> auto operator()(const A &a, const B &b) const { return a + b; }
};

struct Min {
  template <class A, class B> auto operator()(const A &a, const B &b) const {
    return b < a ? b : a;
  }
};

struct Max {
  template <class A, class B> auto operator()(const A &a, const B &b) const {
    return b > a ? b : a;
  }
};

// Of equal values, these take the one with the lesser key.
struct ArgMin {
  template <class Pair> Pair operator()(const Pair &a, const Pair &b) const {
    return b.value < a.value || (a.value == b.value && b.key < a.key) ? b : a;
  }
};

struct ArgMax {
  template <class Pair> Pair operator()(const Pair &a, const Pair &b) const {
    return b.value > a.value || (a.value == b.value && b.key < a.key) ? b : a;
  }
};

} // namespace cub
