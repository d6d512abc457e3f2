/* A CUDA driver with two cards, which does the smoke kernel's arithmetic on the CPU.
 *
 * -DINIT=N     cuInit fails with N          -DLAUNCH=CODE  runs after the second card's kernel
 * -DCONTEXT=N  the second card refuses      -DMODE=N       the cards' compute mode
 * -DNO_UUID    as driver 390                -DUNPINNED     ignores CUDA_VISIBLE_DEVICES
 * -DSUFFIX=S   ends each card's name
 */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#ifndef INIT
#define INIT 0
#endif
#ifndef CONTEXT
#define CONTEXT 0
#endif
#ifndef MODE
#define MODE 0
#endif
#ifndef SUFFIX
#define SUFFIX ""
#endif
#ifndef LAUNCH
#define LAUNCH
#endif

static int first = 0, count = 2;

int cuInit(unsigned flags) {
#ifndef UNPINNED
    const char *visible = getenv("CUDA_VISIBLE_DEVICES");
    if (visible) {
        count = *visible != 0;
        first = count && visible[strlen(visible) - 1] == '1'; /* An ordinal, or a UUID's last digit. */
    }
#endif
    return INIT;
}

int cuGetErrorName(int status, const char **name) {
    switch (status) {
    case 2: *name = "CUDA_ERROR_OUT_OF_MEMORY"; return 0;
    case 46: *name = "CUDA_ERROR_DEVICE_UNAVAILABLE"; return 0;
    case 100: *name = "CUDA_ERROR_NO_DEVICE"; return 0;
    case 101: *name = "CUDA_ERROR_INVALID_DEVICE"; return 0;
    case 803: *name = "CUDA_ERROR_SYSTEM_DRIVER_MISMATCH"; return 0;
    case 999: *name = "CUDA_ERROR_UNKNOWN"; return 0;
    default: return 1;
    }
}

int cuDriverGetVersion(int *version) { *version = 11040; return 0; }
int cuDeviceGetCount(int *result) { *result = count; return 0; }
int cuDeviceGet(int *device, int ordinal) { *device = first + ordinal; return ordinal < count ? 0 : 101; }
int cuDeviceGetName(char *text, int size, int device) { snprintf(text, size, "Card %d" SUFFIX, device); return 0; }
int cuDeviceGetPCIBusId(char *text, int size, int device) { snprintf(text, size, "0000:%02X:00.0", 10 + device); return 0; }
int cuDeviceGetAttribute(int *value, int key, int device) { *value = key == 75 ? 3 : key == 76 ? 5 : MODE; return 0; }
#ifndef NO_UUID
int cuDeviceGetUuid(char *uuid, int device) { memset(uuid, device, 16); return 0; }
#endif

int cuDevicePrimaryCtxRetain(void **context, int device) { return device ? CONTEXT : 0; }
int cuCtxSetCurrent(void *context) { return 0; }
int cuCtxSynchronize(void) { return 0; }
int cuModuleLoadData(void **module, const char *ptx) { return strstr(ptx, ".entry smoke") ? 0 : 218; }
int cuModuleGetFunction(void **kernel, void *module, const char *name) { return 0; }
int cuMemAlloc_v2(void **memory, size_t size) { *memory = malloc(size); return 0; }
int cuMemcpyHtoD_v2(void *to, void *from, size_t size) { memcpy(to, from, size); return 0; }
int cuMemcpyDtoH_v2(void *to, void *from, size_t size) { memcpy(to, from, size); return 0; }

int cuLaunchKernel(void *kernel, unsigned blocks, unsigned grid_y, unsigned grid_z, unsigned threads,
                   unsigned block_y, unsigned block_z, unsigned shared, void *stream, void **parameters) {
    unsigned *x = *(unsigned **)parameters[0];
    for (unsigned i = 0; i < blocks * threads; i++) x[i] = 3 * x[i] + i;
    if (first == 1) { LAUNCH; }
    return 0;
}
