// suites: throughput tcp
/* Many messages in flight, and messages that cross. */
#include "../bench.h"

static void throughput(void) {
    for (long bytes = 8; bytes <= 256 << 10; bytes *= 32) {
        long n = vary(bytes);
        CASE(n * WINDOW, stream(0, WINDOW, n, 0, WORLD); trips++, "window64/%ld", bytes);
    }
    for (long bytes = 4096; bytes <= 1 << 20; bytes *= 16) {
        long n = vary(bytes);
        CASE(2 * n, MPI_Sendrecv(a, n, MPI_BYTE, peer, 0, b, n, MPI_BYTE, peer, 0, WORLD, IGNORE);
             MPI_Sendrecv(b, n, MPI_BYTE, peer, 0, a + n, n, MPI_BYTE, peer, 0, WORLD, IGNORE);
             MPI_Sendrecv(a + n, n, MPI_BYTE, peer, 0, a, n, MPI_BYTE, peer, 0, WORLD, IGNORE), "exchange-thrice/%ld",
             bytes);
    }
    int depth = vary(2048);
    CASE(8 * depth, stream(0, depth, 8, 1, WORLD); trips++, "match-reversed/2048");
}

GROUP(throughput, .name = "throughput", .ranks = 2)
