// How a warp holds the matrices of `mma`. Each lane gathers the rows and columns that it needs.
//
// A quad is four consecutive lanes. Quad q holds rows q and q + 8 of A, whose registers alternate
// between the two, and column q of B. A register across the quad is four consecutive words of its
// line. Of C and D, the quad's lane t holds columns 2t and 2t + 1 of those rows.
#pragma once
#include <gpushim/ptx/dot.h>
#ifdef __GPUSHIM_WHOLE_TILES
#include <gpushim/backend/cpu_tiles.h>
#endif

namespace __gpushim::ptx {

__GPUSHIM_DEVICE u32 from_lane(u32 word, u32 source) { return shuffle(~0u, word, source); }
__GPUSHIM_DEVICE f64 from_lane(f64 word, u32 source) {
  u32 low = from_lane(part<u32>(bits(word), 0), source);
  return as<f64>(join(low, from_lane(part<u32>(bits(word), 1), source)));
}

// Line `which` of the `lines` that `quad` holds in `registers`.
template <int lines, class Word, int count>
__GPUSHIM_DEVICE void gather(Vector<Word, 4 * count / lines>& line, Vector<Word, count>& registers, int which, u32 quad) {
#pragma nounroll
  for (int word = 0; word < 4 * count / lines; word++) line[word] = from_lane(registers[word / 4 * lines + which], 4 * quad + word % 4);
}

// In registers, an accumulator's halves are packed in pairs.
template <class Total, int count> __GPUSHIM_DEVICE Vector<Total, count> unpacked(Vector<Total, count> totals) { return totals; }
template <int count> __GPUSHIM_DEVICE Vector<f16, 2 * count> unpacked(Vector<u32, count> pairs) {
  return bit_cast<Vector<f16, 2 * count>>(pairs);
}

// A kernel may hold hundreds of products, which share this one copy. The whole warp calls it at once,
// so the lowering for AMD, which knows its name, needs no place to pause in it.
template <class Left, class Right, Sum kind, class Word, int left_count, int depth, class Totals, class Pick>
__GPUSHIM_LARGE __attribute__((noinline)) Totals
multiply_in_step(Vector<Word, left_count> a, Vector<Word, depth> b, Totals c, Pick pick) {
  auto totals = unpacked(c);
  constexpr int lines = sizeof totals / sizeof totals[0] / 2;
  Vector<Word, 4 * left_count / lines> rows[lines];
  Vector<Word, 4 * depth> columns[2];
#pragma unroll
  for (int half = 0; half < lines; half++) gather<lines>(rows[half], a, half, lane() / 4);
#pragma unroll
  for (int side = 0; side < 2; side++) gather<1>(columns[side], b, 0, lane() % 4 * 2 + side);
#pragma nounroll
  for (int index = 0; index < 2 * lines; index++) {
    auto&& column = pick(columns[index % 2], index / 2);
    totals[index] = dot<Left, Right, kind>(rows[index / 2], column, totals[index]);
  }
  return bit_cast<Totals>(totals);
}

// `pick(column, half)` gives the part of a column that meets the quad's upper or lower row.
template <class Left, class Right, Sum kind, class Rows, class Column, class Totals, class Pick>
__GPUSHIM_DEVICE Totals multiply(Rows a, Column b, Totals c, Pick pick) {
  // The lanes meet here. Unlike `warp_sync`, this orders no memory.
  from_lane(0u, 0);
  return multiply_in_step<Left, Right, kind>(a, b, c, pick);
}

template <class Left, class Right, Sum kind, class Rows, class Column, class Totals>
__GPUSHIM_DEVICE Totals mma(Rows a, Column b, Totals c) {
#ifdef __GPUSHIM_WHOLE_TILES
  typedef WholeTile<Left, Right, sizeof b / 4, sizeof c == 8> Tile;
  if constexpr (Tile::exists && kind == Sum::plain && sizeof a == 2 * sizeof b) return multiply_whole<Tile, sizeof b / 4>(a, b, c);
  else if constexpr (__is_same(Totals, Vector<f64, 2>)) return multiply_whole(a, b, c);
  else
#endif
    return multiply<Left, Right, kind>(a, b, c, [](auto& column, int) -> auto& { return column; });
}

// A holds two of every four units, which are bytes or, for wider elements, half-words. Two bits of
// metadata give each one's place. `selector` says which of the quad's lanes hold the metadata.
template <class Left, class Right, Sum kind, int depth, class Totals>
__GPUSHIM_DEVICE Totals mma_sparse(Vector<u32, depth> a, Vector<u32, depth> b, Totals c, u32 metadata, u32 selector) {
  constexpr int size = width<Left> > 8 ? 16 : 8, per_word = 32 / size, holders = depth * 8 / size;
  Vector<u32, holders> places;
#pragma unroll
  for (int index = 0; index < holders; index++) places[index] = from_lane(metadata, lane() / 4 * 4 + selector * holders + index);
  return multiply<Left, Right, kind>(a, b, c, [&](Vector<u32, 4 * depth>& column, int half) {
    Vector<u32, 2 * depth> picked = {};
#pragma nounroll
    for (int unit = 0; unit < 2 * depth * per_word; unit++) {
      int group = unit / (4 * per_word);
      u32 of_row = size == 16 ? places[group] >> 16 * half : places[2 * group + half];
      int source = unit / 2 * 4 + (of_row >> unit % (4 * per_word) * 2 & 3);
      picked[unit / per_word] |= field<size, false>(column[source / per_word], source % per_word) << unit % per_word * size;
    }
    return picked;
  });
}

// In `m8n8k4` on halves, quads q and q + 4 hold one product, each four of its rows or columns.
// This is lane `within` of the quad that has `line`.
__GPUSHIM_DEVICE u32 pair_lane(u32 line, u32 within) { return (lane() & 12) | (line & 4) << 2 | within % 4; }

// Element `k` of a row of A or a column of B, which one lane holds `whole` or four share.
template <bool whole> __GPUSHIM_DEVICE f32 pair_factor(Vector<u32, 2> registers, u32 line, u32 k) {
  u32 source = pair_lane(line, whole ? line : k), low = from_lane(registers[0], source);
  return widen(part<f16>(join(low, from_lane(registers[1], source)), whole ? k : line % 4));
}

// An H100 has no tensor instruction for this shape, and adds up the products as floats.
template <class Total, bool a_by_rows, bool b_by_columns, int count, class Register>
__GPUSHIM_DEVICE auto mma_quad_pairs(Vector<u32, 2> a, Vector<u32, 2> b, Vector<Register, count> c) {
  constexpr bool gives_halves = __is_same(Total, f16);
  Vector<Total, 8> totals;
#pragma nounroll
  for (u32 index = 0; index < 8; index++) {
    u32 row = lane() / 16 * 4 + (gives_halves ? lane() % 4 : (lane() & 1) | (index & 2));
    u32 column = gives_halves ? index : (index & 5) | (lane() & 2);
    f32 addend;
    if constexpr (!gives_halves && count == 4) {
      u32 source = pair_lane(row, row), low = from_lane(c[index / 4 * 2], source);
      addend = widen(part<f16>(join(low, from_lane(c[index / 4 * 2 + 1], source)), column % 4));
    } else {
      addend = widen(unpacked(c)[index]);
    }
    // Each is exact, so it does not matter which fuse with a sum.
    f32 products[4];
#pragma unroll
    for (u32 k = 0; k < 4; k++) products[k] = pair_factor<a_by_rows>(a, row, k) * pair_factor<b_by_columns>(b, column, k);
    f32 first = products[0] + products[1];
    totals[index] = nearest<Total>(gives_halves ? (first + addend) + (products[2] + products[3])
                                                : 0.f + first + products[2] + products[3] + addend);
  }
  if constexpr (gives_halves) return bit_cast<Vector<u32, 4>>(totals);
  else return totals;
}

}  // namespace __gpushim::ptx
