// Runs sample.cu's kernel from the image at argv[1], with nothing but the format's header.
#include <dlfcn.h>
#include <stdio.h>

#include "gpushim_cpu_image.h"

int main(int, char** argv) {
  void* library = dlopen(argv[1], RTLD_NOW);
  if (!library) return puts(dlerror());
  auto image = (const gpushim_cpu_image*)dlsym(library, GPUSHIM_CPU_SYMBOL);
  *(float*)image->globals[0].address += 1;

  float results[128], *out = results, side = 4;
  unsigned calls = 1000;
  const void* arguments[] = {&out, &side, &calls};
  char message[256];
  gpushim_cpu_call call = {{2, 1, 1}, {64, 1, 1}, 256, GPUSHIM_CPU_SIMD_BEST, arguments, 0, 2, nullptr, message, sizeof message};
  unsigned done = image->run(&image->kernels[0], &call);
  calls = ~0u;
  unsigned overflow = image->run(&image->kernels[0], &call);
  call.block[1] = 17;
  unsigned refused = image->run(&image->kernels[0], &call);
  printf("%s %g %g, results %u %u %u\n", image->kernels[0].symbol, results[0], results[127], done, overflow, refused);
}
