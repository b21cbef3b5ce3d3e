/* Stands in for the NVIDIA driver, as libcuda.so: a GPU with one multiprocessor, whose memory is
 * the host's and whose modules are the shared objects of this folder's nvcc. Every call is done at
 * once.
 *
 *     EMULATED_GPUS    the compute capability of each GPU, as in "61 90" [default: 90]
 *     EMULATED_DRIVER  the newest CUDA release that it supports, as in 12020 [default: 13000]
 *     EMULATED_MEMORY  the megabytes of device memory [default: 1024]
 *     EMULATED_WATCHDOG  1 if it drives a display [default: 0]
 *     EMULATED_THREADS  how many threads the driver keeps stacks for [default: 512]
 *     EMULATED_SHARED  the kilobytes of shared memory for a block [default: 128] */
#define _GNU_SOURCE
#include "warps.h"

#include <dlfcn.h>
#include <elf.h>
#include <link.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <time.h>
#include <unistd.h>

enum { INVALID_VALUE = 1, OUT_OF_MEMORY = 2, INVALID_IMAGE = 200, NOT_FOUND = 500 };
enum {
    MULTIPROCESSORS = 16,
    WATCHDOG = 17,
    THREADS = 39,
    MAJOR = 75,
    MINOR = 76,
    SHARED_PER_BLOCK = 97
};

struct function {
    kernel_function *kernel;
    __typeof__(run_grid) *run_grid;
    int takes_argument;
};

static size_t allocated;

static long setting(const char *name, long otherwise) {
    return getenv(name) ? atol(getenv(name)) : otherwise;
}

/* It is 0 beyond the last GPU. */
static int capability(int ordinal) {
    char *list = getenv("EMULATED_GPUS") ?: "90";
    while (ordinal-- > 0)
        strtol(list, &list, 10);
    return atoi(list);
}

static size_t memory_size(void) {
    return setting("EMULATED_MEMORY", 1024) << 20;
}

static unsigned shared_size(void) {
    return setting("EMULATED_SHARED", SHARED_MEMORY_SIZE >> 10) << 10;
}

#define DOES_NOTHING(name)                                                                         \
    int name(void) {                                                                               \
        return 0;                                                                                  \
    }
DOES_NOTHING(cuInit)
DOES_NOTHING(cuCtxSetCurrent)
DOES_NOTHING(cuCtxSynchronize)
DOES_NOTHING(cuDevicePrimaryCtxRelease_v2)
DOES_NOTHING(cuStreamSynchronize)
DOES_NOTHING(cuStreamWaitEvent)
DOES_NOTHING(cuStreamDestroy_v2)
DOES_NOTHING(cuEventSynchronize)
DOES_NOTHING(cuEventQuery)
DOES_NOTHING(cuFuncSetAttribute)

#define ANSWERS(name, type, answer)                                                                \
    int name(type *result) {                                                                       \
        *result = (type)(answer);                                                                  \
        return 0;                                                                                  \
    }
ANSWERS(cuDriverGetVersion, int, setting("EMULATED_DRIVER", 13000))
ANSWERS(cuDevicePrimaryCtxRetain, void *, 1)
ANSWERS(cuCtxGetCurrent, void *, 1)
ANSWERS(cuStreamCreate, void *, 1)
ANSWERS(cuEventCreate, void *, malloc(sizeof(struct timespec)))

int cuDeviceGetCount(int *count) {
    for (*count = 0; capability(*count) != 0;)
        ++*count;
    return 0;
}

int cuDeviceGet(int *device, int ordinal) {
    *device = ordinal;
    return 0;
}

int cuOccupancyMaxActiveBlocksPerMultiprocessorWithFlags(int *blocks, void *function, int threads) {
    (void)function;
    *blocks = threads > 128 ? 1 : 384 / threads;
    return 0;
}

static size_t stack_limit = 1024;

int cuCtxGetLimit(size_t *value) {
    *value = stack_limit;
    return 0;
}

int cuCtxSetLimit(int limit, size_t value) {
    (void)limit;
    stack_limit = value;
    return 0;
}

int cuDeviceGetName(char *name, int size) {
    snprintf(name, size, "emulated");
    return 0;
}

int cuDeviceGetAttribute(int *value, int attribute, int device) {
    *value = attribute == MAJOR              ? capability(device) / 10
             : attribute == WATCHDOG         ? (int)setting("EMULATED_WATCHDOG", 0)
             : attribute == THREADS          ? (int)setting("EMULATED_THREADS", 512)
             : attribute == MINOR            ? capability(device) % 10
             : attribute == SHARED_PER_BLOCK ? (int)shared_size()
                                             : attribute == MULTIPROCESSORS;
    return 0;
}

int cuGetErrorString(int error, const char **text) {
    *text = error == OUT_OF_MEMORY ? "out of memory" : "the emulator failed";
    return 0;
}

int cuGetErrorName(int error, const char **text) {
    return cuGetErrorString(error, text);
}

int cuMemGetInfo_v2(size_t *available, size_t *total) {
    *total = memory_size();
    *available = *total - __atomic_load_n(&allocated, __ATOMIC_RELAXED);
    return 0;
}

/* An allocation ends at a page that cannot be touched, and follows its own sizes. */
static int allocate(char **address, size_t size) {
    size_t page = getpagesize(), used = (size + 255) / 256 * 256 + 256;
    size_t mapped = (used + page - 1) / page * page + page;
    char *start = mmap(NULL, mapped, PROT_READ | PROT_WRITE,
                       MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (start == MAP_FAILED)
        return OUT_OF_MEMORY;
    mprotect(start + mapped - page, page, PROT_NONE);
    *address = start + mapped - page - used + 256;
    ((size_t *)*address)[-1] = mapped;
    ((size_t *)*address)[-2] = size;
    return 0;
}

int cuMemFreeHost(char *address) {
    return munmap((void *)((size_t)(address - 256) & -(size_t)getpagesize()),
                  ((size_t *)address)[-1]);
}

int cuMemHostAlloc(char **address, size_t size) {
    return allocate(address, size);
}

int cuMemAlloc_v2(char **address, size_t size) {
    if (__atomic_add_fetch(&allocated, size, __ATOMIC_RELAXED) <= memory_size())
        return allocate(address, size);
    __atomic_sub_fetch(&allocated, size, __ATOMIC_RELAXED);
    return OUT_OF_MEMORY;
}

int cuMemFree_v2(char *address) {
    __atomic_sub_fetch(&allocated, ((size_t *)address)[-2], __ATOMIC_RELAXED);
    return cuMemFreeHost(address);
}

/* Whole pages are zeroed by giving them back, so that windows cost only what jobs touch. */
int cuMemsetD8Async(char *address, unsigned char value, size_t size) {
    size_t page = getpagesize(), head = -(size_t)address % page;
    if (value != 0 || size < head + page) {
        memset(address, value, size);
        return 0;
    }
    size_t middle = (size - head) / page * page;
    memset(address, 0, head);
    memset(address + head + middle, 0, size - head - middle);
    return madvise(address + head, middle, MADV_DONTNEED);
}

int cuMemcpyHtoDAsync_v2(void *to, const void *from, size_t size) {
    memcpy(to, from, size);
    return 0;
}

int cuMemcpyDtoHAsync_v2(void *to, const void *from, size_t size) {
    return cuMemcpyHtoDAsync_v2(to, from, size);
}

int cuEventRecord(struct timespec *event) {
    return clock_gettime(CLOCK_MONOTONIC, event);
}

int cuEventElapsedTime(float *milliseconds, struct timespec *start, struct timespec *end) {
    *milliseconds = (end->tv_sec - start->tv_sec) * 1e3 + (end->tv_nsec - start->tv_nsec) / 1e6;
    return 0;
}

int cuEventDestroy_v2(void *event) {
    free(event);
    return 0;
}

/* The file stays open, since the loader knows a library by its path. */
int cuModuleLoadData(void **module, const Elf64_Ehdr *image) {
    if (memcmp(image, ELFMAG, SELFMAG) != 0 || image->e_machine != EM_X86_64)
        return INVALID_IMAGE;
    ssize_t size = image->e_shoff + image->e_shnum * image->e_shentsize;
    int file = memfd_create("module", MFD_CLOEXEC);
    char path[32];
    snprintf(path, sizeof path, "/proc/self/fd/%d", file);
    *module = write(file, image, size) == size ? dlopen(path, RTLD_NOW) : NULL;
    return *module ? 0 : INVALID_IMAGE;
}

int cuModuleUnload(void *module) {
    return dlclose(module);
}

int cuModuleGetGlobal_v2(void **address, size_t *size, void *module, const char *name) {
    Dl_info found;
    const Elf64_Sym *symbol;
    *address = dlsym(module, name);
    if (!*address || !dladdr1(*address, &found, (void **)&symbol, RTLD_DL_SYMENT))
        return NOT_FOUND;
    *size = symbol->st_size;
    return 0;
}

int cuModuleGetFunction(struct function **function, void *module, const char *name) {
    *function = malloc(sizeof **function);
    **function = (struct function){dlsym(module, name), dlsym(module, "run_grid"),
                                   strcmp(name, "hal_calls") == 0};
    return (*function)->kernel ? 0 : NOT_FOUND;
}

int cuLaunchKernel(struct function *function, unsigned blocks, unsigned y, unsigned z,
                   unsigned threads, unsigned block_y, unsigned block_z, unsigned shared,
                   void *stream, unsigned long long **arguments) {
    (void)stream;
    if (y * z * block_y * block_z != 1 || shared > shared_size())
        return INVALID_VALUE;
    function->run_grid(function->kernel, function->takes_argument ? *arguments[0] : 0, blocks,
                       threads);
    return 0;
}
