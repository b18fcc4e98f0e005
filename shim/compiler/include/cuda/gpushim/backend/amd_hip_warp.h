// The warp functions where the tree's will not do: beside HIP's own header, and for a source that
// defines GPUSHIM_NATIVE_WARP. A warp is then the whole wave, and masks have 64 bits.
#pragma once
#include <gpushim/backend/amd_wave.h>

namespace __gpushim::hip {

#ifdef __GPUSHIM_NATIVE_WARP
constexpr int size = __GPUSHIM_WAVE_SIZE;
using Mask = unsigned long long;
#else
constexpr int size = 32;
using Mask = unsigned;
#endif
constexpr Mask everyone = ~0ull >> (64 - size);

__GPUSHIM_DEVICE unsigned lane() { return amd::wave_lane() % size; }

// Where in the wave the caller's warp starts.
__GPUSHIM_DEVICE unsigned first_lane() { return size == __GPUSHIM_WAVE_SIZE ? 0 : amd::wave_lane() & ~(size - 1); }

__GPUSHIM_DEVICE void meet(Mask mask) { amd::meet((amd::Lanes)mask << first_lane(), size == 32 ? mask : 0); }

__GPUSHIM_DEVICE Mask ballot(int predicate) { return amd::voters(predicate) >> first_lane() & everyone; }
__GPUSHIM_DEVICE Mask active() { return ballot(1); }
__GPUSHIM_DEVICE Mask ballot_sync(Mask mask, int predicate) { return meet(mask), ballot(predicate) & mask; }
__GPUSHIM_DEVICE int any_sync(Mask mask, int predicate) { return ballot_sync(mask, predicate) != 0; }
__GPUSHIM_DEVICE int all_sync(Mask mask, int predicate) { return !any_sync(mask, !predicate); }
__GPUSHIM_DEVICE int uni_sync(Mask mask, int predicate) {
  Mask yes = ballot_sync(mask, predicate), members = ballot_sync(mask, 1);
  return yes == 0 || yes == members;
}

__GPUSHIM_DEVICE void sync(Mask mask = everyone) { meet(mask), amd::order_wave(); }

// A value of any type, as the 32-bit words that lanes can exchange.
template <class T>
struct Words {
  int words[(sizeof(T) + 3) / 4] = {};
  __GPUSHIM_DEVICE explicit Words(const T& value) { __builtin_memcpy(words, &value, sizeof(T)); }
};

// The `value` of lane `source` of the caller's warp.
template <class T>
__GPUSHIM_DEVICE T read(T value, unsigned source) {
  Words<T> parts(value);
  for (int& word : parts.words) word = amd::permute(4 * (first_lane() + source), word);
  __builtin_memcpy((void*)&value, parts.words, sizeof(T));
  return value;
}

// A shuffle splits the warp into groups of `width` lanes, and a caller whose source lies outside
// its group keeps its own value.
template <class T>
__GPUSHIM_DEVICE T shfl(T value, int source, int width = size) {
  return read(value, (lane() & ~(width - 1)) | (source & (width - 1)));
}
template <class T>
__GPUSHIM_DEVICE T shfl_up(T value, unsigned delta, int width = size) {
  delta %= size;
  return read(value, (lane() & (width - 1)) >= delta ? lane() - delta : lane());
}
template <class T>
__GPUSHIM_DEVICE T shfl_down(T value, unsigned delta, int width = size) {
  delta %= size;
  return read(value, (lane() & (width - 1)) + delta < (unsigned)width ? lane() + delta : lane());
}
// This one may also read from an earlier group.
template <class T>
__GPUSHIM_DEVICE T shfl_xor(T value, int flipped, int width = size) {
  unsigned source = lane() ^ (flipped & (size - 1));
  return read(value, source <= (lane() | (width - 1)) ? source : lane());
}

// A mask of any type matches exactly, or a header's overload for 32 bits would be as good.
#define __GPUSHIM_WITH_MASK(name, Lane)                                                          \
  template <class Bits, class T>                                                                 \
  __GPUSHIM_DEVICE T __gpushim_##name##_sync(Bits mask, T value, Lane lane, int width = size) {  \
    return meet(mask), name(value, lane, width);                                                 \
  }
__GPUSHIM_WITH_MASK(shfl, int)
__GPUSHIM_WITH_MASK(shfl_up, unsigned)
__GPUSHIM_WITH_MASK(shfl_down, unsigned)
__GPUSHIM_WITH_MASK(shfl_xor, int)

// The lanes whose `value` has the same bits as the caller's.
template <class T>
__GPUSHIM_DEVICE Mask match_any_sync(Mask mask, T value) {
  Mask same = ballot_sync(mask, 1);
  for (int word : Words<T>(value).words) {
    for (int other = 0; other < size; other++) same &= ~((Mask)(read(word, other) != word) << other);
  }
  return same;
}
template <class T>
__GPUSHIM_DEVICE Mask match_all_sync(Mask mask, T value, int* all_same) {
  Mask members = ballot_sync(mask, 1);
  *all_same = match_any_sync(mask, value) == members;
  return *all_same ? mask : 0;
}

template <class T, class Combine>
__GPUSHIM_DEVICE T reduce(Mask mask, T value, Combine combine) {
  Mask members = ballot_sync(mask, 1);
  // The whole wave takes one branch. A butterfly needs every lane, to pass partial results on.
  if (amd::voters(members != everyone) == 0) {
    for (int step = size / 2; step > 0; step /= 2) value = combine(value, shfl_xor(value, step));
    return value;
  }
  T total = value;
  for (unsigned other = 0; other < size; other++) {
    T theirs = read(value, other);
    if (other != lane() && (members >> other & 1)) total = combine(total, theirs);
  }
  return total;
}

#define __GPUSHIM_REDUCTION(name, T, result) \
  __GPUSHIM_DEVICE T reduce_##name##_sync(Mask mask, T value) { return reduce(mask, value, [](T a, T b) -> T { return result; }); }
__GPUSHIM_REDUCTION(add, int, (unsigned)a + (unsigned)b)
__GPUSHIM_REDUCTION(add, unsigned, a + b)
__GPUSHIM_REDUCTION(min, int, a < b ? a : b)
__GPUSHIM_REDUCTION(min, unsigned, a < b ? a : b)
__GPUSHIM_REDUCTION(max, int, a > b ? a : b)
__GPUSHIM_REDUCTION(max, unsigned, a > b ? a : b)
__GPUSHIM_REDUCTION(and, unsigned, a & b)
__GPUSHIM_REDUCTION(or, unsigned, a | b)
__GPUSHIM_REDUCTION(xor, unsigned, a ^ b)

}  // namespace __gpushim::hip

// A plain identifier, so that a member or a local named `warpSize` still compiles.
constexpr int __gpushim_warpSize = __gpushim::hip::size;
#undef warpSize
#define warpSize __gpushim_warpSize

// Headers add overloads of the shuffles, so those have plain names too.
using __gpushim::hip::__gpushim_shfl_sync, __gpushim::hip::__gpushim_shfl_up_sync;
using __gpushim::hip::__gpushim_shfl_down_sync, __gpushim::hip::__gpushim_shfl_xor_sync;

#define __activemask __gpushim::hip::active
#define __syncwarp __gpushim::hip::sync
#define __ballot_sync __gpushim::hip::ballot_sync
#define __any_sync __gpushim::hip::any_sync
#define __all_sync __gpushim::hip::all_sync
#define __uni_sync __gpushim::hip::uni_sync
#define __shfl_sync __gpushim_shfl_sync
#define __shfl_up_sync __gpushim_shfl_up_sync
#define __shfl_down_sync __gpushim_shfl_down_sync
#define __shfl_xor_sync __gpushim_shfl_xor_sync
#define __match_any_sync __gpushim::hip::match_any_sync
#define __match_all_sync __gpushim::hip::match_all_sync
#define __reduce_add_sync __gpushim::hip::reduce_add_sync
#define __reduce_min_sync __gpushim::hip::reduce_min_sync
#define __reduce_max_sync __gpushim::hip::reduce_max_sync
#define __reduce_and_sync __gpushim::hip::reduce_and_sync
#define __reduce_or_sync __gpushim::hip::reduce_or_sync
#define __reduce_xor_sync __gpushim::hip::reduce_xor_sync

// HIP's own names, which take no mask, must agree with `warpSize` too.
#define __lane_id __gpushim::hip::lane
#define __lanemask_eq() ((__gpushim::hip::Mask)1 << __lane_id())
#define __lanemask_lt() (__lanemask_eq() - 1)
#define __lanemask_gt() (__gpushim::hip::everyone - __lanemask_lt() - __lanemask_eq())
#define __ballot __gpushim::hip::ballot
#define __any(...) __gpushim::hip::any_sync(__gpushim::hip::everyone, __VA_ARGS__)
#define __all(...) __gpushim::hip::all_sync(__gpushim::hip::everyone, __VA_ARGS__)
#define __shfl __gpushim::hip::shfl
#define __shfl_up __gpushim::hip::shfl_up
#define __shfl_down __gpushim::hip::shfl_down
#define __shfl_xor __gpushim::hip::shfl_xor
