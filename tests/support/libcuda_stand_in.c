/* A stand-in for the driver's library, with the signatures and errors of CUDA's Driver API.
   It runs no PTX: its one kernel is what labstrap's should compute. A card computes wrongly if /run/faulty names it,
   and only those can use a card who may open /run/nvidiactl. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { INVALID_VALUE = 1, NOT_INITIALIZED = 3, NO_DEVICE = 100, INVALID_IMAGE = 200, INVALID_CONTEXT = 201, NOT_FOUND = 500 };
static int is_ready, context, is_current;

int cuInit(unsigned flags) {
  is_ready = !flags && getenv("CUDA_VISIBLE_DEVICES") && !access("/run/nvidiactl", R_OK | W_OK);
  return is_ready ? 0 : NO_DEVICE;
}

int cuGetErrorName(int error, const char **name) {
  *name = error == NO_DEVICE ? "CUDA_ERROR_NO_DEVICE" : NULL;
  return *name ? 0 : INVALID_VALUE;
}

int cuDeviceGet(int *device, int ordinal) {
  *device = ordinal;
  return is_ready ? 0 : NOT_INITIALIZED;
}

int cuDevicePrimaryCtxRetain(void **handle, int device) {
  *handle = &context;
  return device ? INVALID_VALUE : 0;
}

int cuCtxSetCurrent(void *handle) {
  is_current = handle == &context;
  return is_current ? 0 : INVALID_CONTEXT;
}

int cuModuleLoadData(void **module, const void *image) {
  *module = strdup(image);
  return !is_current ? INVALID_CONTEXT : strstr(image, ".version") ? 0 : INVALID_IMAGE;
}

int cuModuleGetFunction(void **function, void *module, const char *name) {
  *function = strstr(module, name);
  return *function ? 0 : NOT_FOUND;
}

int cuMemAlloc_v2(unsigned long long *memory, size_t size) {
  *memory = (unsigned long long)calloc(1, size);
  return 0;
}

int cuLaunchKernel(void *function, unsigned grid_x, unsigned grid_y, unsigned grid_z, unsigned block_x, unsigned block_y,
                   unsigned block_z, unsigned shared, void *stream, void **parameters, void **extra) {
  char faulty[100] = "";
  FILE *file = fopen("/run/faulty", "r");
  if (file && fscanf(file, "%99s", faulty) != 1) return INVALID_VALUE;
  if (!function || grid_x * grid_y * grid_z * block_y * block_z != 1 || shared || stream || extra) return INVALID_VALUE;
  unsigned *results = *(unsigned **)parameters[0];
  for (unsigned thread = 0; thread < block_x; thread++) results[thread] = thread * thread + 1;
  results[7] += !strcmp(faulty, getenv("CUDA_VISIBLE_DEVICES"));
  return 0;
}

int cuCtxSynchronize(void) { return 0; }

int cuMemcpyDtoH_v2(void *to, unsigned long long memory, size_t size) {
  memcpy(to, (void *)memory, size);
  return 0;
}
