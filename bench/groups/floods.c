// suites: requests ranks-7
/* Every other rank sends to rank 0, which receives only once all have sent. */
#include "../bench.h"

enum { MOST = 1024 };

static void flood(int messages, long bytes, int from_any) {
    static MPI_Request requests[MOST];
    for (int i = 0; i < messages && rank; i++) MPI_Isend(a + i * bytes, bytes, MPI_BYTE, 0, i, WORLD, requests + i);
    MPI_Barrier(WORLD);
    for (int from = size - 1; from > 0 && !rank; from--)
        for (int i = 0; i < messages; i++) {
            /* What comes from any source has no fixed place, and so lands beyond the digest. */
            if (from_any) MPI_Recv(b + ARENA / 2, bytes, MPI_BYTE, MPI_ANY_SOURCE, MPI_ANY_TAG, WORLD, IGNORE);
            else MPI_Recv(b + (from * messages + i) * bytes, bytes, MPI_BYTE, from, i, WORLD, IGNORE);
        }
    if (rank) MPI_Waitall(messages, requests, MPI_STATUSES_IGNORE);
    MPI_Barrier(WORLD);
}

static void floods(void) {
    for (long bytes = 8; bytes <= 2048; bytes *= 256) {
        long messages = vary(512), n = vary(bytes);
        CASE(n * messages * size, flood(messages, n, 0), "flood-by-source/%ld", bytes);
        CASE(n * messages * size, flood(messages, n, 1), "flood-any-source/%ld", bytes);
    }
}

GROUP(floods, .name = "floods", .brisk = 1)
