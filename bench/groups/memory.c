// suites: memory
/* The bytes that a rank holds, with its share of those that it shares, apart from the benchmark's buffers. */
#include "../bench.h"
#include <string.h>

enum { COMMUNICATORS = 64, BLOCK = 256 << 10 };

static void weigh(const char *name) {
    char line[128];
    double kib = 0;
    MPI_Barrier(WORLD);
    FILE *totals = fopen("/proc/self/smaps_rollup", "r");
    while (fgets(line, sizeof line, totals)) sscanf(line, "Pss: %lf", &kib);
    fclose(totals);
    MPI_Allreduce(MPI_IN_PLACE, &kib, 1, MPI_DOUBLE, MPI_SUM, WORLD);
    if (rank == 0) printf("%s\t%.0f\t0\t0\n", name, 1024 * kib / size - 2.0 * BLOCK * size);
}

static void memory(void) {
    MPI_Comm made[COMMUNICATORS];
    memset(a, 1, BLOCK * size), memset(b, 1, BLOCK * size);
    weigh("after-init");
    for (int i = 0; i < 50; i++) MPI_Alltoall(a, 1024, MPI_BYTE, b, 1024, MPI_BYTE, WORLD);
    weigh("after-alltoalls/1024");
    for (int i = 0; i < 5; i++) MPI_Alltoall(a, BLOCK, MPI_BYTE, b, BLOCK, MPI_BYTE, WORLD);
    weigh("after-alltoalls/262144");
    for (int i = 0; i < COMMUNICATORS; i++) {
        MPI_Comm_dup(WORLD, made + i);
        for (int call = 0; call < 40; call++) MPI_Allreduce(a, b, 1, MPI_LONG, MPI_MAX, made[i]);
    }
    weigh("after-64-communicators");
    for (int i = 0; i < COMMUNICATORS; i++) MPI_Comm_free(made + i);
}

GROUP(memory, .name = "memory")
