// For some kernels the data decides whether lanes or a plain loop is faster: a loop that one lane
// stays in long after the others, say. Both give the same bits, so now and then a few blocks are run
// each way and timed, and the rest go to whichever has been winning.
#pragma once

#include "gpushim/services.h"

extern "C" long long gpushim_cpu_nanoseconds();

// What is known of one kernel. Workers may lose each other's updates, which only delays a decision.
struct gpushim_cpu_race {
  int lead;         // of the plain loop, in heats won
  uint64_t credit;  // blocks run since the last heat
};

namespace gpushim_layer {

// Returns 1, with nothing run, if the vector entry declines the call.
inline int race(gpushim_cpu_race* state, int (*vector)(const gpushim_cpu_call*),
                void (*portable)(const gpushim_cpu_call*), const gpushim_cpu_call* call) {
  // A heat gives two blocks to the slower side, so heats are rationed, and more so once it is clear.
  constexpr int clear_lead = 3, heat_blocks = 4, price_while_open = 64, price_once_clear = 4096;
  gpushim_cpu_call part = *call;
  part.block_count = 0;
  if (vector(&part) != 0) return 1;

  uint64_t left = call->block_count;
  auto run = [&](bool as_lanes, uint64_t blocks) {
    uint64_t start = gpushim_cpu_nanoseconds();
    part.block_count = blocks;
    as_lanes ? void(vector(&part)) : portable(&part);
    part.first_block += blocks;
    left -= blocks;
    return gpushim_cpu_nanoseconds() - start;
  };
  int lead = __atomic_load_n(&state->lead, __ATOMIC_RELAXED);
  uint64_t credit = __atomic_load_n(&state->credit, __ATOMIC_RELAXED) + left;
  for (uint64_t price; left >= heat_blocks; credit -= price) {
    price = lead == clear_lead || lead == -clear_lead ? price_once_clear : price_while_open;
    if (credit < price) break;
    // In this order, work that grows from block to block weighs on both sides alike.
    uint64_t in_lanes = run(true, 1), in_a_loop = run(false, 1);
    in_a_loop += run(false, 1);
    in_lanes += run(true, 1);
    lead += in_a_loop < in_lanes ? lead < clear_lead : -(lead > -clear_lead);
  }
  __atomic_store_n(&state->lead, lead, __ATOMIC_RELAXED);
  __atomic_store_n(&state->credit, credit < price_once_clear ? credit : price_once_clear, __ATOMIC_RELAXED);
  run(lead <= 0, left);
  return 0;
}

}  // namespace gpushim_layer
