// suites: partitioned
/* Round trips of 32 partitions. */
#include "../bench.h"

static void partitioned(void) {
    for (long bytes = 64; bytes <= 256 << 10; bytes *= 64) {
        long n = vary(bytes);
        MPI_Request r[2][2]; /* by parity of the trip, and by sender */
        for (trips = 0; trips < 2; trips++) {
            MPI_Psend_init(leg(rank), 32, n, MPI_BYTE, peer, trips, WORLD, MPI_INFO_NULL, &r[trips][rank]);
            MPI_Precv_init(leg(peer), 32, n, MPI_BYTE, peer, trips, WORLD, MPI_INFO_NULL, &r[trips][peer]);
        }
        CASE(
            32 * n,
            for (int from = 0; from < 2; from++) {
                MPI_Start(&r[trips % 2][from]);
                for (int p = 0; p < 32 && rank == from; p++) MPI_Pready(p, r[trips % 2][from]);
                MPI_Wait(&r[trips % 2][from], IGNORE);
            } trips++,
            "partitioned32/%ld", bytes);
        for (int i = 0; i < 4; i++) MPI_Request_free(&r[i / 2][i % 2]);
    }
}

GROUP(partitioned, .name = "partitioned", .ranks = 2)
