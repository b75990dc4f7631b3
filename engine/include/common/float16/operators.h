// Part of float16/all.h: the operators. A comparison of pairs, even `!=`, must hold in both halves.

#define HIPSCEN_BINARY(Type, symbol, assign, function)                                             \
  HIPSCEN_FUNCTION Type operator symbol(Type a, Type b) { return function(a, b); }                 \
  HIPSCEN_FUNCTION Type &operator assign(Type &a, Type b) { return a = function(a, b); }

#define HIPSCEN_STEP(Type, symbol, function, one)                                                  \
  HIPSCEN_FUNCTION Type &operator symbol(Type &a) { return a = function(a, one); }                 \
  HIPSCEN_FUNCTION Type operator symbol(Type &a, int) {                                            \
    const Type old = a;                                                                            \
    a = function(a, one);                                                                          \
    return old;                                                                                    \
  }

#define HIPSCEN_ARITHMETIC(Type, suffix, divide, one)                                              \
  HIPSCEN_BINARY(Type, +, +=, __hadd##suffix)                                                      \
  HIPSCEN_BINARY(Type, -, -=, __hsub##suffix)                                                      \
  HIPSCEN_BINARY(Type, *, *=, __hmul##suffix)                                                      \
  HIPSCEN_BINARY(Type, /, /=, divide)                                                              \
  HIPSCEN_STEP(Type, ++, __hadd##suffix, one)                                                      \
  HIPSCEN_STEP(Type, --, __hsub##suffix, one)                                                      \
  HIPSCEN_FUNCTION Type operator+(Type a) { return a; }                                            \
  HIPSCEN_FUNCTION Type operator-(Type a) { return __hneg##suffix(a); }

#define HIPSCEN_COMPARISON(symbol, name)                                                           \
  HIPSCEN_FUNCTION bool operator symbol(HIPSCEN_ONE a, HIPSCEN_ONE b) { return __h##name(a, b); }  \
  HIPSCEN_FUNCTION bool operator symbol(HIPSCEN_TWO a, HIPSCEN_TWO b) {                            \
    return __hb##name##2(a, b);                                                                    \
  }

HIPSCEN_ARITHMETIC(HIPSCEN_ONE, , __hdiv, HIPSCEN_ONE(1))
HIPSCEN_ARITHMETIC(HIPSCEN_TWO, 2, __h2div, HIPSCEN_TWO(1, 1))
HIPSCEN_COMPARISON(==, eq)
HIPSCEN_COMPARISON(!=, neu)
HIPSCEN_COMPARISON(<, lt)
HIPSCEN_COMPARISON(<=, le)
HIPSCEN_COMPARISON(>, gt)
HIPSCEN_COMPARISON(>=, ge)

#undef HIPSCEN_COMPARISON
#undef HIPSCEN_ARITHMETIC
#undef HIPSCEN_STEP
#undef HIPSCEN_BINARY
