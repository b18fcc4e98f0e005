// An AMD wave of __GPUSHIM_WAVE_SIZE lanes. The front end compiles as for NVIDIA, where AMD's
// built-ins do not exist, so LLVM's intrinsics go by their names.
#pragma once
#include <gpushim/primitives.h>

namespace __gpushim::amd {

using Lanes = unsigned long long;
template <class T> using Constant = const __attribute__((address_space(4))) T*;

__device__ unsigned thread_x() __asm__("llvm.amdgcn.workitem.id.x");
__device__ unsigned thread_y() __asm__("llvm.amdgcn.workitem.id.y");
__device__ unsigned thread_z() __asm__("llvm.amdgcn.workitem.id.z");
__device__ unsigned block_x() __asm__("llvm.amdgcn.workgroup.id.x");
__device__ unsigned block_y() __asm__("llvm.amdgcn.workgroup.id.y");
__device__ unsigned block_z() __asm__("llvm.amdgcn.workgroup.id.z");
__device__ Constant<char> hidden_arguments() __asm__("llvm.amdgcn.implicitarg.ptr");
__device__ Constant<char> dispatch_packet() __asm__("llvm.amdgcn.dispatch.ptr");
__device__ unsigned count_below_low(unsigned mask, unsigned add) __asm__("llvm.amdgcn.mbcnt.lo");
__device__ unsigned count_below_high(unsigned mask, unsigned add) __asm__("llvm.amdgcn.mbcnt.hi");
__device__ unsigned permute(unsigned byte, unsigned value) __asm__("llvm.amdgcn.ds.bpermute");
__device__ unsigned of_first_lane(unsigned value) __asm__("llvm.amdgcn.readfirstlane");
__device__ void wave_barrier() __asm__("llvm.amdgcn.wave.barrier");
__device__ void block_barrier() __asm__("llvm.amdgcn.s.barrier");
__device__ void sleep(unsigned units) __asm__("llvm.amdgcn.s.sleep");
__device__ void send_message(unsigned kind, unsigned value) __asm__("llvm.amdgcn.s.sendmsg");
__device__ bool in_shared_memory(const void* pointer) __asm__("llvm.amdgcn.is.shared");
__device__ bool on_the_stack(const void* pointer) __asm__("llvm.amdgcn.is.private");
[[noreturn]] __device__ void end_wave() __asm__("llvm.amdgcn.endpgm");
#if __GPUSHIM_WAVE_SIZE == 64
__device__ Lanes voters(bool vote) __asm__("llvm.amdgcn.ballot.i64");
#else
__device__ unsigned voters(bool vote) __asm__("llvm.amdgcn.ballot.i32");
#endif
#if __GPUSHIM_GFX >= 11
__device__ unsigned long long ask(unsigned question) __asm__("llvm.amdgcn.s.sendmsg.rtn.i64");
__GPUSHIM_DEVICE unsigned long long ticks() { return ask(0x83); }
#else
__device__ unsigned long long ticks() __asm__("llvm.amdgcn.s.memrealtime");
#endif

#ifdef __AMDGCN__
__GPUSHIM_DEVICE void fence_wave() { __builtin_amdgcn_fence(__ATOMIC_SEQ_CST, "wavefront"); }
__GPUSHIM_DEVICE void fence_block() { __builtin_amdgcn_fence(__ATOMIC_SEQ_CST, "workgroup"); }
__GPUSHIM_DEVICE void fence_device() { __builtin_amdgcn_fence(__ATOMIC_SEQ_CST, "agent"); }
__GPUSHIM_DEVICE void fence_system() { __builtin_amdgcn_fence(__ATOMIC_SEQ_CST, ""); }
#else
// The lowering turns these into instructions.
__device__ void fence_wave() __asm__("__gpushim_fence_wavefront");
__device__ void fence_block() __asm__("__gpushim_fence_workgroup");
__device__ void fence_device() __asm__("__gpushim_fence_agent");
__device__ void fence_system() __asm__("__gpushim_fence_");
#endif

// Waits until those of the lanes that have not returned are all here. They are, unless the
// lowering lets them take turns. `in_warp` is the same lanes as a warp's mask, if one warp holds them.
#ifdef __GPUSHIM_UNLOWERED
__GPUSHIM_DEVICE void meet(Lanes, unsigned = 0) {}
#else
__device__ void meet(Lanes lanes, unsigned in_warp = 0) __asm__("__gpushim_meet");
#endif

// By its offset in code object version 5.
template <class T> __GPUSHIM_DEVICE T hidden_argument(unsigned offset) {
  return *(Constant<T>)(hidden_arguments() + offset);
}

__GPUSHIM_DEVICE unsigned wave_lane() {
  unsigned low = count_below_low(~0u, 0);
  return __GPUSHIM_WAVE_SIZE == 64 ? count_below_high(~0u, low) : low;
}

// A wave's lanes run in step, so only the compiler has to be held back.
__GPUSHIM_DEVICE void order_wave() {
  fence_wave();
  wave_barrier();
  fence_wave();
}

}  // namespace __gpushim::amd
