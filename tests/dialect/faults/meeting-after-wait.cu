// One lane waits for another warp, and then meets the rest of its own, which took the other branch.
// threads: 64
// want: 9
__device__ volatile int ready;
__global__ void k(int* out) {
  __shared__ volatile int value;
  if (threadIdx.x == 1) value = 0;
  __syncthreads();
  if (threadIdx.x == 0) {
    while (!ready) {}
    value = 9;
    __syncwarp(3);
  } else if (threadIdx.x == 1) {
    __syncwarp(3);
    out[0] = value;
  } else if (threadIdx.x == 63) {
    for (int turn = 0; turn < 3 && !ready; turn++) __nanosleep(1);
    ready = 1;
  }
}
