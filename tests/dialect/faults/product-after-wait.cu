// One lane waits for another warp, and then multiplies tiles of ones and twos with the rest of its own.
// threads: 64
// want: 32
__device__ volatile int ready;
__global__ void k(int* out) {
  if (threadIdx.x == 63) {
    for (int turn = 0; turn < 3 && !ready; turn++) __nanosleep(1);
    ready = 1;
  }
  if (threadIdx.x >= 32) return;
  if (threadIdx.x == 1)
    while (!ready) {}
  const unsigned ones = 0x3c003c00, twos = 0x40004000;
  float d[4];
  asm volatile("mma.sync.aligned.m16n8k16.row.col.f32.f16.f16.f32 {%0,%1,%2,%3}, {%4,%4,%4,%4}, {%5,%5}, {%6,%6,%6,%6};"
               : "=f"(d[0]), "=f"(d[1]), "=f"(d[2]), "=f"(d[3])
               : "r"(ones), "r"(twos), "f"(0.f));
  if (threadIdx.x == 0) out[0] = d[0];
}
