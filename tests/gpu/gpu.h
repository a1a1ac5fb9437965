/* What the GPU tests share. They need no CUDA toolkit: they load the driver themselves, and only after MPI_Init.
 * Each does the same calls on host memory and on a device, and compares all of both, gaps included. */
#include "check.h"
#include <dlfcn.h>
#include <mpix.h>

typedef enum { HOST, PINNED, PLAIN, MANAGED, POOLED, VIRTUAL, KINDS } Kind;

static void *driver, *context;
static int device;

/* Every argument is passed as a 64-bit word. */
#define CUDA(name, ...) cuda(#name, (uintptr_t[8]){__VA_ARGS__})
#define AT(pointer) ((uintptr_t)(pointer))

static inline void cuda(const char *name, const uintptr_t *word) {
    typedef uintptr_t Word;
    int (*function)(Word, Word, Word, Word, Word) = dlsym(driver, name);
    int code = function(word[0], word[1], word[2], word[3], word[4]);
    if (code) FAIL("%s gave %d", name, code);
}

static inline void start_gpu(int thread_level) {
    start_at(thread_level);
    int ranks = 1, devices;
    MPI_Allreduce(MPI_IN_PLACE, &ranks, 1, MPI_INT, MPI_SUM, WORLD);
    CHECK(driver = dlopen("libcuda.so.1", RTLD_NOW));
    MPI_Bcast(&ranks, 1, MPI_INT, 0, WORLD); /* The driver is there, and has not started. */
    CUDA(cuInit, 0), CUDA(cuDeviceGetCount, AT(&devices));
    device = rank % devices;
    CUDA(cuDevicePrimaryCtxRetain, AT(&context), device), CUDA(cuCtxSetCurrent, AT(context));
    CHECK_EQUAL(MPIX_Query_cuda_support(), 1);
}

static inline char *allocate_virtual(size_t bytes) {
    enum { PAGE = 2 << 20, ON_DEVICE = 1, PINNED_TYPE = 1, READ_WRITE = 3 };
    int properties[8] = {PINNED_TYPE, 0, ON_DEVICE, device}, access[3] = {ON_DEVICE, device, READ_WRITE};
    uintptr_t handle;
    char *memory;
    bytes = (bytes + PAGE - 1) / PAGE * PAGE;
    CUDA(cuMemCreate, AT(&handle), bytes, AT(properties)), CUDA(cuMemAddressReserve, AT(&memory), bytes);
    CUDA(cuMemMap, AT(memory), bytes, 0, handle), CUDA(cuMemSetAccess, AT(memory), bytes, AT(access), 1);
    return memory;
}

static inline char *allocate(Kind kind, size_t bytes) {
    char *memory = NULL;
    if (kind == HOST) memory = malloc(bytes);
    if (kind == PINNED) CUDA(cuMemHostAlloc, AT(&memory), bytes);
    if (kind == PLAIN) CUDA(cuMemAlloc_v2, AT(&memory), bytes);
    if (kind == MANAGED) CUDA(cuMemAllocManaged, AT(&memory), bytes, 1);
    if (kind == POOLED) CUDA(cuMemAllocAsync, AT(&memory), bytes), CUDA(cuCtxSynchronize, 0);
    if (kind == VIRTUAL) memory = allocate_virtual(bytes);
    return memory;
}

static inline void copy(void *to, const void *from, size_t bytes) {
    CUDA(cuMemcpy, AT(to), AT(from), bytes), CUDA(cuCtxSynchronize, 0);
}

/* The same bytes twice: `host` for the reference, and `memory` of any kind. */
typedef struct {
    char *host, *memory;
    size_t bytes;
} Twin;

static inline Twin twin(Kind kind, size_t bytes) { return (Twin){malloc(bytes + 8), allocate(kind, bytes), bytes}; }

static inline Twin first_bytes(Twin whole, size_t bytes) { return (Twin){whole.host, whole.memory, bytes}; }

static inline uint64_t random_bits(void) {
    static __thread uint64_t state;
    state = state * 6364136223846793005u + 2 * rank + 1;
    return (state ^ state >> 29) * 0xbf58476d1ce4e5b9u ^ state >> 32;
}

static inline void scramble(Twin both) {
    for (size_t at = 0; at < both.bytes; at += 8) *(uint64_t *)(both.host + at) = random_bits();
    copy(both.memory, both.host, both.bytes);
}

#define COMPARE(both, format, ...) \
    do { \
        long at_ = first_difference(both); \
        if (at_ >= 0) FAIL("byte %ld differs from the host's: " format, at_, ##__VA_ARGS__); \
    } while (0)

static inline long first_difference(Twin both) {
    char *seen = malloc(both.bytes);
    copy(seen, both.memory, both.bytes);
    long at = memcmp(seen, both.host, both.bytes) ? 0 : -1;
    while (at >= 0 && seen[at] == both.host[at]) at++;
    free(seen);
    return at;
}

/* Runs a statement with `side` false, for the host, and then true. IN(twin) is that side's memory. */
#define ON_BOTH for (int side = 0; side < 2; side++)
#define IN(both) (side ? (both).memory : (both).host)
