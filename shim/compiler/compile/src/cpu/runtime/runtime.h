// The part of an image that is the same for every source: `run`, and the services of services.h.
//
// The file that includes this defines GPUSHIM_STACK_BYTES, the most that one thread's calls can
// need. With GPUSHIM_CHECKED_STACKS they can recurse, and that is the room that they get.
#pragma once
#define GPUSHIM_RUNTIME

#include "services.h"

#include "halves.h"
#include "processor.h"

// Optimising what runs once a call would take as long as all the rest of a small source.
#pragma clang optimize off
#include "autotuner.h"
#include "grid_barrier.h"
#include "print.h"

// All that the image needs of Linux and its C library.
extern "C" {
void* mmap(void*, unsigned long, int, int, int, long);
int munmap(void*, unsigned long);
int madvise(void*, unsigned long, int);
int fflush(void*);
int clock_gettime(int, long[2]);
void* malloc(unsigned long);
void free(void*);
void* memset(void*, int, unsigned long);
int memcmp(const void*, const void*, unsigned long);
int sched_yield();
}

// A kernel's entries. All but the first may be null.
struct gpushim_cpu_code {
  void (*portable)(const gpushim_cpu_call*);
  void (*portable_avx2)(const gpushim_cpu_call*);
  gpushim_cpu_entry avx2, avx512, scalar;
  bool needs_stacks;  // one for each thread
  gpushim_cpu_tuning* tuning;
  char* (*dynamic_shared)();  // null if the kernel has none
  bool flushes;               // subnormal numbers count as zero
};

namespace {

using gpushim::Context;

// Stacks have no guard pages, since a thousand for each core would pass the system's limit on
// mappings. They are instead large enough by construction, or checked on every call.
constexpr uint64_t stack_stride() {
  if (!GPUSHIM_CHECKED_STACKS) {
    // An odd number of pages and of cache lines spreads the tops over the sets of both caches.
    return (GPUSHIM_STACK_BYTES / 8192 + 1) * 8192 + 4096 + 192;
  }
  uint64_t half = 4096;
  while (half < GPUSHIM_STACK_BYTES) half *= 2;
  return 2 * half;
}

constexpr uint64_t stride = stack_stride();
constexpr uint64_t alignment = GPUSHIM_CHECKED_STACKS ? stride : 64;
// The workspace holds this, the entry's own stack, the fibers' stacks and then the scratch area.
constexpr uint64_t room_below = 8 << 20;
constexpr uint64_t scratch_bytes = 1 << 20;
// So much after a launch's dynamic shared memory is checked for writes: 8 bytes for each thread.
constexpr uint64_t fence_bytes = 8 << 10;
constexpr char fence_filling = 0x5b;

struct Active {
  const gpushim_cpu_call* call;
  const gpushim_cpu_code* code;
  gpushim::GridBarrier grid_barrier;
  char* stacks;
  char* scratch;
  void* heap;
  uint64_t heap_bytes;
  bool printed;
  uint32_t result;
  Context caller;
};
__thread Active* active;
uint32_t waiters;

char* stack_top(uint32_t slot) {
  uint64_t stagger = GPUSHIM_CHECKED_STACKS ? 64 + slot % 16 * 4096 + slot % 61 * 64 : 0;
  return active->stacks + (slot + 1) * stride - stagger;
}

uint32_t refuse(const gpushim_cpu_call* call, uint32_t code, const char* text) {
  snprintf(call->message, call->message_bytes, "%s", text);
  return code;
}

bool reserve(gpushim_cpu_workspace& workspace, uint64_t bytes) {
  constexpr int read_write = 3, private_anonymous_unreserved = 0x4022, no_huge_pages = 15;
  if (workspace.bytes >= bytes) return true;
  void* base = mmap(nullptr, bytes, read_write, private_anonymous_unreserved, -1, 0);
  if (base == (void*)-1) return false;
  // Only the top of each stack is ever touched.
  madvise(base, bytes, no_huge_pages);
  if (workspace.bytes) munmap(workspace.base, workspace.bytes);
  workspace = {base, bytes};
  return true;
}

[[noreturn]] void leave(uint32_t result) {
  Context abandoned;
  active->result = result;
  jump(&abandoned, &active->caller);
  __builtin_unreachable();
}

void abandon() { leave(GPUSHIM_CPU_CRASH); }

unsigned simd_for(const gpushim_cpu_call* call) {
  static unsigned known;
  unsigned widest = __atomic_load_n(&known, __ATOMIC_RELAXED);
  if (!widest) __atomic_store_n(&known, widest = widest_simd(), __ATOMIC_RELAXED);
  return call->simd != GPUSHIM_CPU_SIMD_BEST && call->simd < widest ? call->simd : widest;
}

void enter() {
  const gpushim_cpu_call* call = active->call;
  const gpushim_cpu_code* code = active->code;
  unsigned simd = simd_for(call);
  gpushim_cpu_entry lanes = nullptr, scalar = nullptr;
  auto portable = code->portable;
  if (simd >= GPUSHIM_CPU_SIMD_AVX2) {
    lanes = simd >= GPUSHIM_CPU_SIMD_AVX512 ? code->avx512 : code->avx2;
    scalar = code->scalar;
    if (code->portable_avx2) portable = code->portable_avx2;
  }
  bool has_run = (lanes && scalar && gpushim::run_fastest(*code->tuning, lanes, scalar, call)) ||
                 (lanes && lanes(call) == 0) || (scalar && scalar(call) == 0);
  if (!has_run) portable(call);
  leave(GPUSHIM_CPU_DONE);
}

uint32_t run_cooperative(const gpushim_cpu_kernel* kernel, const gpushim_cpu_call* call, uint32_t* barrier) {
  uint64_t threads = 1;
  for (int axis = 0; axis < 3; axis++) {
    threads *= call->block[axis];
    if (threads == 0 || threads > GPUSHIM_CPU_MAX_THREADS || call->grid[axis] == 0)
      return refuse(call, GPUSHIM_CPU_BAD_LAUNCH, "a grid needs a block, and a block from 1 to 1024 threads");
  }
  if (uint64_t(call->shared_bytes) + kernel->static_shared_bytes > GPUSHIM_CPU_MAX_SHARED)
    return refuse(call, GPUSHIM_CPU_BAD_LAUNCH, "a block can have at most 227 KiB of shared memory");

  Active state = {call, (const gpushim_cpu_code*)kernel->code, {barrier}};
  const uint64_t stack_bytes = (1 + (state.code->needs_stacks ? threads : 0)) * stride;
  gpushim_cpu_workspace own = {}, &workspace = call->workspace ? *call->workspace : own;
  if (!reserve(workspace, room_below + alignment + stack_bytes + scratch_bytes))
    return refuse(call, GPUSHIM_CPU_NO_MEMORY, "there is no address space for the stacks of a block's threads");
  state.stacks = (char*)(((uint64_t)workspace.base + room_below + alignment - 1) & -alignment);
  state.scratch = state.stacks + stack_bytes;

  char* fence = state.code->dynamic_shared ? state.code->dynamic_shared() + call->shared_bytes : nullptr;
  if (fence) memset(fence, fence_filling, fence_bytes);

  active = &state;
  Context entry = gpushim::starting(enter, stack_top(0));
  if (state.code->flushes) gpushim::flush_subnormals(true);
  jump(&state.caller, &entry);
  if (state.code->flushes) gpushim::flush_subnormals(false);

  if (fence && (*fence != fence_filling || memcmp(fence, fence + 1, fence_bytes - 1))) {
    snprintf(call->message, call->message_bytes,
             "%s wrote past its dynamic shared memory: the launch gave it %u bytes", kernel->symbol,
             call->shared_bytes);
    state.result = GPUSHIM_CPU_SHARED_OVERRUN;
  }
  if (state.result == GPUSHIM_CPU_DONE) state.grid_barrier.note_return();
  if (state.printed) fflush(gpushim::output());
  if (state.heap) free(state.heap);
  if (own.bytes) munmap(own.base, own.bytes);
  return state.result;
}

uint32_t run(const gpushim_cpu_kernel* kernel, const gpushim_cpu_call* call) {
  return run_cooperative(kernel, call, nullptr);
}

}  // namespace

extern "C" {

void gpushim_cpu_fail(uint32_t code, const char* text, const char* file, int line, const uint32_t* block,
                      const uint32_t* thread) {
  char place[512] = "", in_block[64] = "", in_thread[64] = "";
  if (file) snprintf(place, sizeof place, "%s:%d: ", file, line);
  if (block) snprintf(in_block, sizeof in_block, ", in block (%u, %u, %u)", block[0], block[1], block[2]);
  if (thread) snprintf(in_thread, sizeof in_thread, ", thread (%u, %u, %u)", thread[0], thread[1], thread[2]);
  const char* format = code == GPUSHIM_CPU_ASSERT ? "%sassertion `%s` failed%s%s" : "%s%s%s%s";
  snprintf(active->call->message, active->call->message_bytes, format, place, text, in_block, in_thread);
  leave(code);
}

void* gpushim_cpu_scratch(uint64_t bytes) {
  if (bytes <= scratch_bytes) return active->scratch;
  free(active->heap);
  active->heap = malloc(active->heap_bytes = bytes + 63);
  if (!active->heap) leave(refuse(active->call, GPUSHIM_CPU_NO_MEMORY, "there is no memory for a block's variables"));
  return (void*)(((uint64_t)active->heap + 63) & -64);
}

char* gpushim_cpu_stack(uint32_t thread) { return stack_top(1 + thread); }

int gpushim_cpu_print(const char* format, const char* arguments) {
  active->printed = true;
  return gpushim::print(format, arguments);
}

void* gpushim_cpu_allocate(unsigned long bytes) { return malloc(bytes); }
void gpushim_cpu_release(void* memory) { free(memory); }

uint32_t gpushim_cpu_is_cooperative() { return active->grid_barrier.word != nullptr; }

uint32_t gpushim_cpu_grid_arrive() {
  const gpushim_cpu_call* call = active->call;
  if (!gpushim_cpu_is_cooperative())
    leave(refuse(call, GPUSHIM_CPU_TRAP, "a barrier across the grid needs a cooperative launch"));
  return active->grid_barrier.arrive(call->first_block == 0, call->grid[0] * call->grid[1] * call->grid[2]);
}

void gpushim_cpu_grid_wait(uint32_t token) {
  const auto outcome = active->grid_barrier.wait(token);
  if (outcome == gpushim::GridBarrier::given_up) leave(GPUSHIM_CPU_DONE);
  if (outcome == gpushim::GridBarrier::deserted)
    leave(refuse(active->call, GPUSHIM_CPU_DEADLOCK, "deadlock: a block returned, and the others wait for it at a barrier across the grid"));
}

long long gpushim_cpu_nanoseconds() {
  constexpr int monotonic = 1;
  long time[2];
  clock_gettime(monotonic, time);
  return time[0] * 1000000000 + time[1];
}

extern const uint64_t gpushim_cpu_half_stack = stride / 2;

void gpushim_cpu_overflow() {
  leave(refuse(active->call, GPUSHIM_CPU_STACK_OVERFLOW, "stack overflow: a thread's calls are nested too deeply"));
}

// Kernels may call the rest in their loops.
#pragma clang optimize on

uint32_t gpushim_cpu_shared_bytes() { return active->call->shared_bytes; }

// Local variables are on the stacks, or in the scratch area that follows them.
uint32_t gpushim_pure_is_local(const char* pointer) {
  const auto is_within = [=](const void* start, uint64_t bytes) { return uint64_t(pointer) - uint64_t(start) < bytes; };
  return is_within(active->stacks, active->scratch + scratch_bytes - active->stacks) || is_within(active->heap, active->heap_bytes);
}

float gpushim_cpu_fetch_add(uint32_t* address, float value, uint32_t flushes) {
  const auto kept = [=](float x) { return flushes && __builtin_fabsf(x) < 0x1p-126f ? __builtin_copysignf(0, x) : x; };
  uint32_t old = __atomic_load_n(address, __ATOMIC_RELAXED), sum;
  do sum = __builtin_bit_cast(uint32_t, kept(kept(__builtin_bit_cast(float, old)) + kept(value)));
  while (sum != old && !__atomic_compare_exchange_n(address, &old, sum, false, __ATOMIC_RELAXED, __ATOMIC_RELAXED));
  return __builtin_bit_cast(float, old);
}

// Every `extern __shared__` array is this one, as on a GPU. The linker drops it if there are none.
alignas(1024) __thread char gpushim_dynamic_shared[GPUSHIM_CPU_MAX_SHARED + fence_bytes];
char* gpushim_cpu_dynamic_shared() { return gpushim_dynamic_shared; }

void gpushim_cpu_waiting() {
  uint32_t order = __atomic_load_n(&waiters, __ATOMIC_RELAXED);
  if (order == GPUSHIM_CPU_WAITERS_YIELD) sched_yield();
  if (order == GPUSHIM_CPU_WAITERS_GIVE_UP) leave(GPUSHIM_CPU_DONE);
}
}
