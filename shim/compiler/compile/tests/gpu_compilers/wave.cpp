// Runs the warp functions for HIP and for whole waves on a model of an AMD wave, and compares each lane's answer
// with what PTX defines for a warp.
//
// The model: the lanes of the execution mask run in step. A ballot has a bit for each of them, a
// permute reads 0 from any other lane, and its address wraps around the wave.
#include <ucontext.h>

#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <initializer_list>

constexpr int WAVE = __GPUSHIM_WAVE_SIZE;
static uint64_t running;
static int current;
static ucontext_t scheduler, lanes[WAVE];
static int registers[WAVE];

// Lets every other running lane get as far as this one.
static void step() { swapcontext(&lanes[current], &scheduler); }

namespace __gpushim::amd {

using Lanes = unsigned long long;

static unsigned wave_lane() { return current; }

static int permute(int address, int value) {
  registers[current] = value;
  step();
  int source = (unsigned)address / 4 % WAVE;
  int result = running >> source & 1 ? registers[source] : 0;
  step();
  return result;
}

static Lanes voters(bool predicate) {
  registers[current] = predicate;
  step();
  uint64_t votes = 0;
  for (int lane = 0; lane < WAVE; lane++) votes |= (uint64_t)(registers[lane] != 0) << lane;
  step();
  return votes & running;
}

static void meet(Lanes, unsigned) {}
static void order_wave() {}

}  // namespace __gpushim::amd

#define __GPUSHIM_DEVICE inline
#include <amd_hip_warp.h>

#ifdef __GPUSHIM_NATIVE_WARP
constexpr int WARP = WAVE;
#else
constexpr int WARP = 32;
#endif
static_assert(warpSize == WARP);

#define CHECK(holds)                                                                       \
  if (!(holds)) {                                                                          \
    printf("lane %d of %016llx: %s\n", current, (unsigned long long)running, #holds);     \
    exit(1);                                                                               \
  }

// What lane `lane` of the wave brings. It needs two registers.
static long long value_of(int lane) { return (lane + 1) * 0x100000001ll + (7ll << 40); }
static int number_of(int lane) { return lane * lane % 23 - 11 + 40 * (lane / 32); }

enum Mode { INDEX, UP, DOWN, BUTTERFLY };

// The lane that `shfl.sync` reads, by the pseudocode of PTX.
static int source_lane(Mode mode, int lane, int b, int width) {
  int segment = WARP - width, clamp = mode == UP ? 0 : WARP - 1;
  int most = (lane & segment) | (clamp & ~segment), least = lane & segment;
  b &= WARP - 1;
  int j = mode == UP ? lane - b : mode == DOWN ? lane + b : mode == BUTTERFLY ? lane ^ b : least | (b & ~segment);
  return (mode == UP ? j >= most : j <= most) ? j : lane;
}

static void check_shuffles(uint64_t mask, int first, int lane) {
  long long own = value_of(first + lane);
  auto agrees = [&](long long got, Mode mode, int b, int width) {
    int source = source_lane(mode, lane, b, width);
    // What an absent lane gives is undefined.
    return !(mask >> source & 1) || got == value_of(first + source);
  };
  for (int width = 2; width <= WARP; width *= 4) {
    for (int b : {0, 1, 3, 16, 31, 33, lane * 5 + 2}) {
      CHECK(agrees(__shfl_sync(mask, own, b, width), INDEX, b, width));
      CHECK(agrees(__shfl_up_sync(mask, own, b, width), UP, b, width));
      CHECK(agrees(__shfl_down_sync(mask, own, b, width), DOWN, b, width));
      CHECK(agrees(__shfl_xor_sync(mask, own, b, width), BUTTERFLY, b, width));
    }
  }
  CHECK(agrees(__shfl_sync(mask, own, -1), INDEX, -1, WARP));
  CHECK(agrees(__shfl_up_sync(mask, own, 1), UP, 1, WARP));
  CHECK(agrees(__shfl_down_sync(mask, own, warpSize / 2), DOWN, WARP / 2, WARP));
  CHECK(agrees(__shfl_down(own, warpSize / 2), DOWN, WARP / 2, WARP));
}

// `mask` names the caller's group, which may be fewer lanes than are running.
static void check_votes(uint64_t mask, int first, int lane) {
  int own = number_of(first + lane), sum = 0, least = own, most = own;
  unsigned parity = 0, either = 0, both = ~0u;
  uint64_t positive = 0, same = 0;
  for (int other = 0; other < WARP; other++) {
    if (!(mask >> other & 1)) continue;
    int theirs = number_of(first + other);
    sum += theirs, parity ^= theirs, either |= theirs, both &= theirs;
    least = theirs < least ? theirs : least, most = theirs > most ? theirs : most;
    positive |= (uint64_t)(theirs > 0) << other, same |= (uint64_t)(theirs == own) << other;
  }
  CHECK(__ballot_sync(mask, own > 0) == positive);
  CHECK(__any_sync(mask, own > 0) == (positive != 0));
  CHECK(__any_sync(mask, first != 0) == (first != 0));
  CHECK(__all_sync(mask, own > 0) == (positive == mask));
  CHECK(__uni_sync(mask, own > 0) == (positive == mask || positive == 0));
  CHECK(__match_any_sync(mask, own * 0x100000000ll) == same);
  int all_same;
  CHECK(__match_all_sync(mask, own, &all_same) == (same == mask ? mask : 0) && all_same == (same == mask));
  CHECK(__match_all_sync(mask, first, &all_same) == mask && all_same);
  CHECK(__reduce_add_sync(mask, own) == sum);
  CHECK(__reduce_min_sync(mask, own) == least);
  CHECK(__reduce_max_sync(mask, own) == most);
  CHECK(__reduce_xor_sync(mask, own) == parity);
  CHECK(__reduce_or_sync(mask, own) == either);
  CHECK(__reduce_and_sync(mask, own) == both);
}

static int finished;

static void thread() {
  int lane = current % WARP, first = current - lane;
  uint64_t mask = running >> first & ~0ull >> (64 - WARP);
  CHECK(__activemask() == mask && __lane_id() == (unsigned)lane);
  CHECK(__ballot(1) == mask && __all(1) && __any(first) == (first != 0));
  CHECK(__builtin_popcountll(__lanemask_lt()) == lane && __builtin_popcountll(__lanemask_gt()) == WARP - 1 - lane);
  __syncwarp(mask);
  check_shuffles(mask, first, lane);
  check_votes(mask, first, lane);
  check_votes(mask & 0xffull << (lane & ~7), first, lane);
  finished++;
}

int main() {
  static char stacks[WAVE][1 << 16];
  // Whole; either half; the short last wave of a block; and halves that branch differently.
  for (uint64_t mask : {~0ull, 0xffffffffull, ~0ull << 32, (1ull << 45) - 1, 0x5555aaaaffffffffull,
                        0x8000000000000001ull, 0x9e3779b97f4a7c15ull}) {
    running = mask & ~0ull >> (64 - WAVE);
    for (int lane = 0; lane < WAVE; lane++) {
      getcontext(&lanes[lane]);
      lanes[lane].uc_stack = {stacks[lane], 0, sizeof stacks[lane]};
      lanes[lane].uc_link = &scheduler;
      makecontext(&lanes[lane], thread, 0);
    }
    for (finished = 0; finished == 0 && running;) {
      for (current = 0; current < WAVE; current++) {
        if (running >> current & 1) swapcontext(&scheduler, &lanes[current]);
      }
    }
    CHECK(finished == __builtin_popcountll(running));
  }
  printf("warps of %d agree\n", WARP);
}
