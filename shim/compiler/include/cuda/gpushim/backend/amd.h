// The primitives on AMD. A warp is 32 lanes, so a wave of 64 holds two.
#pragma once
#include <gpushim/backend/amd_fault.h>
#include <gpushim/backend/amd_heap.h>
#include <gpushim/backend/amd_print.h>
#include <gpushim/backend/amd_wave.h>

#define GPUSHIM_HIP 1
// The function, and not the instruction.
#undef __trap

namespace __gpushim {
namespace amd {

// Where in the wave the caller's warp starts.
__GPUSHIM_DEVICE unsigned warp_start() { return __GPUSHIM_WAVE_SIZE == 64 ? wave_lane() & 32 : 0; }
__GPUSHIM_DEVICE void meet_in_warp(unsigned mask) { meet((Lanes)mask << warp_start(), mask); }

using SharedBytes = __attribute__((address_space(3))) char*;
extern __shared__ char dynamic_shared[];

// HIP gives a cooperative launch a record, with a zeroed word for the grid's barrier.
__GPUSHIM_DEVICE char* cooperation() { return hidden_argument<char*>(88); }
__GPUSHIM_DEVICE unsigned* grid_barrier() { return (unsigned*)(cooperation() + 32); }

}  // namespace amd

__GPUSHIM_DEVICE unsigned thread_index(Axis axis) {
  return axis == Axis::x ? amd::thread_x() : axis == Axis::y ? amd::thread_y() : amd::thread_z();
}
__GPUSHIM_DEVICE unsigned block_index(Axis axis) {
  return axis == Axis::x ? amd::block_x() : axis == Axis::y ? amd::block_y() : amd::block_z();
}
__GPUSHIM_DEVICE unsigned block_size(Axis axis) { return amd::hidden_argument<unsigned short>(12 + 2 * (int)axis); }
__GPUSHIM_DEVICE unsigned grid_size(Axis axis) { return amd::hidden_argument<unsigned>(4 * (int)axis); }

__GPUSHIM_DEVICE unsigned lane() { return amd::wave_lane() & 31; }
__GPUSHIM_DEVICE unsigned active_mask() { return amd::voters(true) >> amd::warp_start(); }
__GPUSHIM_DEVICE unsigned shuffle(unsigned mask, unsigned value, unsigned source_lane) {
  amd::meet_in_warp(mask);
  return amd::permute(4 * (amd::warp_start() | (source_lane & 31)), value);
}
__GPUSHIM_DEVICE unsigned ballot(unsigned mask, bool vote) {
  amd::meet_in_warp(mask);
  return amd::voters(vote) >> amd::warp_start() & mask;
}
__GPUSHIM_DEVICE void warp_sync(unsigned mask) {
  amd::meet_in_warp(mask);
  amd::order_wave();
}

__GPUSHIM_DEVICE void barrier() {
  amd::meet(~0ull);
  amd::fence_block();
  amd::block_barrier();
  amd::fence_block();
}

// Any thread may have returned, so none has a part of its own.
__GPUSHIM_DEVICE unsigned barrier_count(bool vote) {
  static __shared__ unsigned count;
  barrier();  // The last count has been read.
  count = 0;
  barrier();
  amd::Lanes voters = amd::voters(vote);
  if (vote && voters >> amd::wave_lane() == 1) __atomic_fetch_add(&count, __builtin_popcountll(voters), __ATOMIC_RELAXED);
  barrier();
  return count;
}

// The arrivals of all blocks add up to the word's top bit.
__GPUSHIM_DEVICE bool is_cooperative() { return amd::cooperation(); }
__GPUSHIM_DEVICE unsigned grid_arrive() {
  if (!is_cooperative()) trap();
  amd::fence_device();
  const bool is_first = !(amd::block_x() | amd::block_y() | amd::block_z());
  const unsigned blocks = grid_size(Axis::x) * grid_size(Axis::y) * grid_size(Axis::z);
  return __atomic_fetch_add(amd::grid_barrier(), is_first ? 0x80000001 - blocks : 1, __ATOMIC_RELAXED);
}
__GPUSHIM_DEVICE void grid_wait(bool is_first, unsigned token) {
  // A block that has faulted never comes.
  const auto has_faulted = [] { return __atomic_load_n(&amd::__gpushim_fault_claimed, __ATOMIC_RELAXED); };
  while (is_first && !((__atomic_load_n(amd::grid_barrier(), __ATOMIC_RELAXED) ^ token) >> 31) && !has_faulted()) pause();
  barrier();
  amd::fence_device();
  if (has_faulted()) amd::end_wave();
}

__GPUSHIM_DEVICE float fetch_add_tiny(float* address, float value, bool flushes) {
  const auto kept = [flushes](float x) { return flushes && __builtin_fabsf(x) < 0x1p-126f ? __builtin_copysignf(0, x) : x; };
  unsigned old = __atomic_load_n((unsigned*)address, __ATOMIC_RELAXED), sum;
  do sum = bit_cast<unsigned>(kept(kept(bit_cast<float>(old)) + kept(value)));
  while (!__atomic_compare_exchange_n((unsigned*)address, &old, sum, false, __ATOMIC_RELAXED, __ATOMIC_RELAXED));
  return bit_cast<float>(old);
}

__GPUSHIM_DEVICE void fence(Scope scope) {
  scope == Scope::block ? amd::fence_block() : scope == Scope::device ? amd::fence_device() : amd::fence_system();
}
__GPUSHIM_DEVICE void pause() { amd::sleep(1); }
// The counter is taken to run at 100 MHz.
__GPUSHIM_DEVICE unsigned long long nanoseconds() { return 10 * amd::ticks(); }

__GPUSHIM_DEVICE bool is_local(const void* pointer) { return amd::on_the_stack(pointer); }
__GPUSHIM_DEVICE bool is_shared(const void* pointer) { return amd::in_shared_memory(pointer); }
__GPUSHIM_DEVICE unsigned shared_address(const void* pointer) { return (size_t)(amd::SharedBytes)pointer; }
__GPUSHIM_DEVICE void* shared_pointer(unsigned address) { return (void*)(amd::SharedBytes)(size_t)address; }
__GPUSHIM_DEVICE unsigned dynamic_shared_bytes() {
  unsigned all = *(amd::Constant<unsigned>)(amd::dispatch_packet() + 28);
  return all - shared_address(amd::dynamic_shared);
}

}  // namespace __gpushim
