// seconds: 120
// flags: -O2
/* Messages past 2^31 and 2^32 bytes arrive, with a layout on each side and no temporary of their size.
 * The sender repeats one window of memory, and the receiver maps one window many times, so the test needs little. */
#include "shapes.h"
#include <sys/mman.h>
#include <sys/resource.h>

enum { BLOCK = 4000, STRIDE = 4096, BLOCKS = 1024, WINDOW = BLOCKS * STRIDE };

static long peak_kib(void) {
    struct rusage usage;
    getrusage(RUSAGE_SELF, &usage);
    return usage.ru_maxrss;
}

/* All windows but the last are the same memory. */
static unsigned char *aliased(int windows) {
    unsigned char *memory = mmap(NULL, (size_t)windows * WINDOW, PROT_READ | PROT_WRITE,
                                 MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    int file = memfd_create("window", 0);
    CHECK(memory != MAP_FAILED && ftruncate(file, WINDOW) == 0);
    for (size_t at = 0; at < (size_t)(windows - 1) * WINDOW; at += WINDOW)
        CHECK(mmap(memory + at, WINDOW, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_FIXED | MAP_POPULATE, file, 0) == memory + at);
    close(file);
    return memory;
}

static void transfer(int windows) {
    MPI_Datatype type;
    if (rank == 0) {
        unsigned char *window = patterned(BLOCKS * BLOCK);
        MPI_Type_vector(windows, BLOCKS * BLOCK, 0, MPI_BYTE, &type);
        MPI_Type_commit(&type);
        MPI_Send(window, 1, type, 1, 0, WORLD);
        CHECK(peak_kib() < 256 << 10);
        free(window);
    } else {
        unsigned char *memory = aliased(windows), *last = memory + (size_t)(windows - 1) * WINDOW;
        MPI_Status status;
        MPI_Count bytes;
        MPI_Type_vector(windows * BLOCKS, BLOCK, STRIDE, MPI_BYTE, &type);
        MPI_Type_commit(&type);
        MPI_Recv(memory, 1, type, 0, 0, WORLD, &status);
        MPI_Get_elements_c(&status, type, &bytes);
        CHECK_EQUAL(bytes, (MPI_Count)windows * BLOCKS * BLOCK);
        for (int at = 0; at < WINDOW; at++) {
            int expected = at % STRIDE < BLOCK ? pattern(at / STRIDE * BLOCK + at % STRIDE) : 0;
            CHECK(memory[at] == expected && last[at] == expected);
        }
        munmap(memory, (size_t)windows * WINDOW);
    }
    MPI_Type_free(&type);
}

int main(void) {
    start();
    transfer((1L << 31) / (BLOCKS * BLOCK) + 2);
    transfer((1L << 32) / (BLOCKS * BLOCK) + 2);
    return finish();
}
