/* A plugin in C, written from the ABI's header alone. It runs CPU images on the caller's thread.
 * Tests bend it with -DNAME=, -DVERSION=, -DSIZE= and -DAMEND=<a statement on `table`>. */
#define _GNU_SOURCE
#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/utsname.h>
#include <unistd.h>

#include "gpushim_cpu_image.h"
#include "gpushim_plugin.h"

#ifndef NAME
#define NAME "plain-c"
#endif
#ifndef VERSION
#define VERSION GPUSHIM_ABI_VERSION
#endif
#ifndef SIZE
#define SIZE sizeof(GpushimPlugin)
#endif
#ifndef AMEND
#define AMEND
#endif

#define MEMORY ((size_t)1 << 30)

typedef struct {
  GpushimFailure failure;
  char message[512];
} Owned;

static void release(const GpushimFailure *failure) { free((void *)failure); }

static GpushimStatus fail(GpushimKind kind, const char *message) {
  static const GpushimFailure no_memory = {.size = sizeof no_memory, .kind = GPUSHIM_KIND_OUT_OF_MEMORY};
  Owned *owned = calloc(1, sizeof *owned);
  if (!owned) return &no_memory;
  snprintf(owned->message, sizeof owned->message, "%s", message);
  owned->failure = (GpushimFailure){.size = sizeof(GpushimFailure), .release = release, .kind = kind,
                                    .message = owned->message, .fatal = kind == GPUSHIM_KIND_KERNEL_FAULT};
  return &owned->failure;
}

static GpushimStatus start(GpushimDriverInfo *info) {
  info->device_count = 1;
  info->driver_version = "1.2";
  return NULL;
}

static GpushimStatus device_info(uint32_t ordinal, GpushimDeviceInfo *info) {
  snprintf(info->name, sizeof info->name, "A device in C");
  info->total_memory = MEMORY;
  info->isa = GPUSHIM_ISA_CPU;
  info->multiprocessors = 1;
  info->warp_size = 32;
  info->max_threads_per_block = GPUSHIM_CPU_MAX_THREADS;
  memcpy(info->max_block, (uint32_t[]){1024, 1024, 64}, sizeof info->max_block);
  memcpy(info->max_grid, (uint32_t[]){INT32_MAX, 65535, 65535}, sizeof info->max_grid);
  info->default_shared_memory = info->max_shared_memory = GPUSHIM_CPU_MAX_SHARED;
  struct utsname system;
  uname(&system);
  snprintf(info->arch, sizeof info->arch, "%.63s", system.machine);
  return NULL;
}

static char the_handle;

static GpushimStatus device_open(uint32_t ordinal, GpushimContext *context) {
  *context = &the_handle;
  return NULL;
}

static GpushimStatus memory_allocate(GpushimSpace space, size_t bytes, GpushimAddress *address) {
  void *memory;
  if (bytes > MEMORY || posix_memalign(&memory, 256, bytes)) return fail(GPUSHIM_KIND_OUT_OF_MEMORY, "no room");
  *address = (GpushimAddress)memset(memory, 0, bytes);
  return NULL;
}

static GpushimStatus memory_free(GpushimSpace space, GpushimAddress address) {
  free((void *)address);
  return NULL;
}

static GpushimStatus memory_copy(GpushimStream stream, GpushimDirection direction, GpushimAddress to,
                                 GpushimAddress from, size_t bytes) {
  memcpy((void *)to, (void *)from, bytes);
  return NULL;
}

static GpushimStatus memory_fill(GpushimStream stream, GpushimAddress to, uint32_t pattern, uint32_t width,
                                 size_t count) {
  for (size_t i = 0; i < count; i++) memcpy((char *)to + i * width, &pattern, width);
  return NULL;
}

static GpushimStatus stream_create(int32_t priority, GpushimStream *stream) {
  *stream = &the_handle;
  return NULL;
}

static GpushimStatus stream_is_done(GpushimStream stream) { return NULL; }

static GpushimStatus stream_query(GpushimStream stream, bool *done) {
  *done = true;
  return NULL;
}

typedef struct {
  int file; /* stays open, so that no other image gets its path */
  void *library;
  const struct gpushim_cpu_image *image;
  struct Function {
    const struct gpushim_cpu_image *image;
    const struct gpushim_cpu_kernel *kernel;
  } *functions;
} Module;

static GpushimStatus module_unload(GpushimModule handle) {
  Module *module = handle;
  if (module->library) dlclose(module->library);
  close(module->file);
  free(module->functions);
  free(module);
  return NULL;
}

static GpushimStatus module_load(const uint8_t *code, size_t length, GpushimModule *handle) {
  Module *module = calloc(1, sizeof *module);
  char path[64];
  module->file = memfd_create("image", MFD_CLOEXEC);
  snprintf(path, sizeof path, "/proc/%d/fd/%d", getpid(), module->file);
  if (write(module->file, code, length) == (ssize_t)length) module->library = dlopen(path, RTLD_NOW);
  if (module->library) module->image = dlsym(module->library, GPUSHIM_CPU_SYMBOL);
  if (!module->image) {
    module_unload(module);
    return fail(GPUSHIM_KIND_INVALID_IMAGE, "this is no CPU image");
  }
  module->functions = calloc(module->image->kernel_count + 1, sizeof *module->functions);
  for (uint32_t i = 0; i < module->image->kernel_count; i++)
    module->functions[i] = (struct Function){module->image, &module->image->kernels[i]};
  *handle = module;
  return NULL;
}

static GpushimStatus module_function(GpushimModule handle, const char *symbol, GpushimFunction *function) {
  for (struct Function *each = ((Module *)handle)->functions; each->kernel; each++)
    if (!strcmp(each->kernel->symbol, symbol)) {
      *function = each;
      return NULL;
    }
  return fail(GPUSHIM_KIND_NOT_FOUND, "no such kernel");
}

static GpushimStatus module_global(GpushimModule handle, const char *symbol, GpushimAddress *address,
                                   size_t *bytes) {
  const struct gpushim_cpu_image *image = ((Module *)handle)->image;
  for (uint32_t i = 0; i < image->global_count; i++)
    if (!strcmp(image->globals[i].symbol, symbol)) {
      *address = (GpushimAddress)image->globals[i].address;
      *bytes = image->globals[i].bytes;
      return NULL;
    }
  return fail(GPUSHIM_KIND_NOT_FOUND, "no such variable");
}

static GpushimStatus function_info(GpushimFunction function, GpushimFunctionInfo *info) {
  info->static_shared_memory = ((struct Function *)function)->kernel->static_shared_bytes;
  return NULL;
}

static GpushimStatus launch(GpushimStream stream, GpushimFunction handle, const GpushimLaunch *launch) {
  const struct Function *function = handle;
  char message[512];
  struct gpushim_cpu_call call = {
      .shared_bytes = launch->shared_memory, .arguments = launch->arguments, .message = message,
      .message_bytes = sizeof message, .block_count = (uint64_t)launch->grid[0] * launch->grid[1] * launch->grid[2]};
  memcpy(call.grid, launch->grid, sizeof call.grid);
  memcpy(call.block, launch->block, sizeof call.block);
  if (function->image->run(function->kernel, &call) == GPUSHIM_CPU_DONE) return NULL;
  return fail(GPUSHIM_KIND_KERNEL_FAULT, message);
}

const GpushimPlugin *gpushim_plugin(void) {
  /* Room for the entries of a release that is newer than the host. */
  static struct {
    GpushimPlugin known;
    void *newer[8];
  } room = {{.size = SIZE, .version = VERSION, .name = NAME, .start = start, .device_info = device_info,
             .device_open = device_open, .memory_allocate = memory_allocate, .memory_free = memory_free,
             .memory_copy = memory_copy, .memory_fill = memory_fill, .stream_create = stream_create,
             .stream_destroy = stream_is_done, .stream_synchronize = stream_is_done, .stream_query = stream_query,
             .module_load = module_load, .module_unload = module_unload, .module_function = module_function,
             .module_global = module_global, .function_info = function_info, .launch = launch},
            {&room}};
  GpushimPlugin *table = &room.known;
  AMEND;
  return table;
}
