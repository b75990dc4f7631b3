// Gives other compilers the scalar built-ins that only CUDA has.

#define HIPSCEN_EXTREMES(prefix, Integer)                                                          \
  HIPSCEN_BUILT_IN Integer prefix##min(Integer x, Integer y) { return x < y ? x : y; }             \
  HIPSCEN_BUILT_IN Integer prefix##max(Integer x, Integer y) { return x < y ? y : x; }

HIPSCEN_EXTREMES(u, unsigned)
HIPSCEN_EXTREMES(ll, long long)
HIPSCEN_EXTREMES(ull, unsigned long long)

#undef HIPSCEN_EXTREMES

namespace hipscen {
namespace scalar {

// Copies a word at a time through `volatile` accesses, which bypass a GPU's per-processor cache.
template <class Cell>
__device__ inline void copy_afresh(volatile Cell *to, const volatile Cell *from) {
  typedef typename Unsigned<alignof(Cell)>::Chosen __attribute__((may_alias)) Word;
  for (unsigned place = 0; place < sizeof(Cell) / sizeof(Word); ++place)
    reinterpret_cast<volatile Word *>(to)[place] =
        reinterpret_cast<const volatile Word *>(from)[place];
}

} // namespace scalar
} // namespace hipscen

// Loads and stores with cache hints. `volatile` is there so that a user's overload is preferred.
#define HIPSCEN_CACHED_LOAD(name)                                                                  \
  template <class Cell> __device__ inline Cell name(const volatile Cell *cell) {                   \
    return *const_cast<const Cell *>(cell);                                                        \
  }
#define HIPSCEN_FRESH_LOAD(name)                                                                   \
  template <class Cell> __device__ inline Cell name(const volatile Cell *cell) {                   \
    Cell loaded;                                                                                   \
    hipscen::scalar::copy_afresh<Cell>(&loaded, cell);                                             \
    return loaded;                                                                                 \
  }
#define HIPSCEN_CACHED_STORE(name)                                                                 \
  template <class Cell>                                                                            \
  __device__ inline void name(volatile Cell *cell, hipscen::scalar::Same<Cell> stored) {           \
    *const_cast<Cell *>(cell) = stored;                                                            \
  }
#define HIPSCEN_FRESH_STORE(name)                                                                  \
  template <class Cell>                                                                            \
  __device__ inline void name(volatile Cell *cell, hipscen::scalar::Same<Cell> stored) {           \
    hipscen::scalar::copy_afresh<Cell>(cell, &stored);                                             \
  }

HIPSCEN_CACHED_LOAD(__ldg)
HIPSCEN_CACHED_LOAD(__ldca)
HIPSCEN_CACHED_LOAD(__ldcs)
HIPSCEN_CACHED_LOAD(__ldlu)
HIPSCEN_FRESH_LOAD(__ldcg)
HIPSCEN_FRESH_LOAD(__ldcv)
HIPSCEN_CACHED_STORE(__stwb)
HIPSCEN_CACHED_STORE(__stcs)
HIPSCEN_FRESH_STORE(__stcg)
HIPSCEN_FRESH_STORE(__stwt)

#undef HIPSCEN_FRESH_STORE
#undef HIPSCEN_CACHED_STORE
#undef HIPSCEN_FRESH_LOAD
#undef HIPSCEN_CACHED_LOAD
