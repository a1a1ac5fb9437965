// suites: overlap tcp
/* Sends that must go on while their sender computes. */
#include "../bench.h"

static void compute(double seconds) {
    for (double end = now() + seconds; now() < end;) {
    }
}

/* A send that waits for its sender's next MPI call takes twice as long here. */
static void overlap(void) {
    for (long bytes = 8; bytes <= 256 << 10; bytes *= 32768) {
        long n = vary(bytes);
        MPI_Request r;
        CASE(
            n,
            if (rank == 0) {
                MPI_Isend(a, n, MPI_BYTE, 1, 0, WORLD, &r);
                compute(300e-6);
                MPI_Wait(&r, IGNORE);
            } else {
                MPI_Recv(a, n, MPI_BYTE, 0, 0, WORLD, IGNORE);
                compute(300e-6);
            } MPI_Barrier(WORLD),
            "send-while-computing/%ld", bytes);
    }
}

GROUP(overlap, .name = "overlap", .ranks = 2)
