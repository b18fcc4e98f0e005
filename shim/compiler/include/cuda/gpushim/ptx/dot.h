// One element of a matrix product, as an H100 computes it: a row and a column, each some words of
// packed elements, and an addend.
#pragma once
#include <gpushim/ptx/float.h>

namespace __gpushim::ptx {

enum class Sum { plain, saturating, xor_popc, and_popc };

// A subnormal counts as the least normal number, and zero as less than anything.
template <class Real> __GPUSHIM_DEVICE int exponent_of(Real real) {
  constexpr int least = __is_same(Real, f16) ? -14 : -126;
  int exponent = u8(bits(widen(real)) >> 23) - 127;
  return widen(real) == 0 ? -300 : exponent < least ? least : exponent;
}

// A tensor core finds the greatest exponent among the addend and the products, which it does not
// normalize. It cuts each term off 25 bits below that, and adds them exactly. Doubles hold all this.
template <class Factor, class Total, int words>
__GPUSHIM_DEVICE Total tensor_sum(Vector<u32, words>& row, Vector<u32, words>& column, Total addend) {
  constexpr int per_word = 32 / width<Factor>, floor = __is_same(Total, f16) ? -21 : -133;
  int top = exponent_of(addend) > floor ? exponent_of(addend) : floor;
#pragma nounroll
  for (int word = 0; word < words; word++) {
#pragma unroll
    for (int index = 0; index < per_word; index++) {
      int exponent = exponent_of(part<Factor>(row[word], index)) + exponent_of(part<Factor>(column[word], index));
      top = exponent > top ? exponent : top;
    }
  }
  f64 scale = as<f64>(u64(1023 + 25 - top) << 52), sum = __builtin_trunc(scale * widen(addend));
#pragma nounroll
  for (int word = 0; word < words; word++) {
#pragma unroll
    for (int index = 0; index < per_word; index++)
      sum += __builtin_trunc(scale * widen(part<Factor>(row[word], index)) * widen(part<Factor>(column[word], index)));
  }
  sum *= as<f64>(u64(1023 - 25 + top) << 52);
  // A float rounds toward zero, but still overflows to infinity. No zero is negative.
  Total total = nearest<Total>(__is_same(Total, f16)      ? small::odd_float(sum)
                               : math::fabs(sum) < 0x1p128 ? math::to_float(math::rz, sum)
                                                           : f32(sum));
  return widen(total) == 0 ? Total{} : total;
}

// Bytes become halves. The low two of each word are summed, then the high two, and last the addend.
template <class Left, class Right, class Total, int words>
__GPUSHIM_DEVICE Total byte_sum(Vector<u32, words>& row, Vector<u32, words>& column, Total addend) {
  Total sum{};
#pragma nounroll
  for (int first = 0; first < 4; first += 2) {
    Vector<u32, words> left, right;
#pragma nounroll
    for (int word = 0; word < words; word++) {
      left[word] = join(nearest<f16>(widen(part<Left>(row[word], first))), nearest<f16>(widen(part<Left>(row[word], first + 1))));
      right[word] = join(nearest<f16>(widen(part<Right>(column[word], first))), nearest<f16>(widen(part<Right>(column[word], first + 1))));
    }
    sum = tensor_sum<f16>(left, right, sum);
  }
  return add<Rounding::rn>(sum, addend);
}

template <class Left, class Right, Sum kind, int words>
__GPUSHIM_DEVICE s32 integer_sum(Vector<u32, words>& row, Vector<u32, words>& column, s32 addend) {
  constexpr int size = width<Left>;
  s32 sum = 0;
#pragma nounroll
  for (int word = 0; word < words; word++) {
    if constexpr (size == 1) {
      sum += __builtin_popcount(kind == Sum::xor_popc ? row[word] ^ column[word] : row[word] & column[word]);
    } else {
#pragma unroll
      for (int index = 0; index < 32 / size; index++)
        sum += field<size, has_sign<Left>>(row[word], index) * field<size, has_sign<Right>>(column[word], index);
    }
  }
  return kind == Sum::saturating ? clamp_field<32, true>(s64(sum) + addend) : s64(sum) + addend;
}

template <class Left, class Right, Sum kind, class Word, int words, class Total>
__GPUSHIM_DEVICE Total dot(Vector<Word, words>& row, Vector<Word, words>& column, Total addend) {
  if constexpr (__is_same(Total, s32)) {
    return integer_sum<Left, Right, kind>(row, column, addend);
  } else if constexpr (__is_same(Total, f64)) {
    for (int word = 0; word < words; word++) addend = __builtin_fma(row[word], column[word], addend);
    return addend;
  } else if constexpr (width<Left> == 8) {
    return byte_sum<Left, Right>(row, column, addend);
  } else {
    return tensor_sum<Left>(row, column, addend);
  }
}

}  // namespace __gpushim::ptx
