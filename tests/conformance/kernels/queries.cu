// What a kernel can learn about its device.
#include <gpushim/device.h>

__global__ void describe(unsigned long long* numbers, char* architecture) {
  dim3 block = gpushim::max_block(), grid = gpushim::max_grid();
  *numbers++ = gpushim::device_count();
  *numbers++ = gpushim::current_device();
  *numbers++ = gpushim::multiprocessors();
  *numbers++ = gpushim::warp_size();
  *numbers++ = gpushim::max_threads_per_block();
  *numbers++ = block.x, *numbers++ = block.y, *numbers++ = block.z;
  *numbers++ = grid.x, *numbers++ = grid.y, *numbers++ = grid.z;
  *numbers++ = gpushim::max_shared_memory();
  *numbers++ = gpushim::total_memory();
  *numbers++ = gpushim::integrated();
  for (const char* letter = gpushim::architecture(); *letter; letter++) *architecture++ = *letter;
}
