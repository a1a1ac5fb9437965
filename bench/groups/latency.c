// suites: latency tcp
/* Round trips of one message. */
#include "../bench.h"

static void bounce_unannounced(int n) {
    MPI_Status status;
    for (int from = 0; from < 2; from++)
        if (rank == from) MPI_Send(leg(from), n, MPI_BYTE, peer, 0, WORLD);
        else {
            MPI_Probe(MPI_ANY_SOURCE, MPI_ANY_TAG, WORLD, &status), MPI_Get_count(&status, MPI_BYTE, &n);
            MPI_Recv(leg(from), n, MPI_BYTE, MPI_ANY_SOURCE, MPI_ANY_TAG, WORLD, IGNORE);
        }
    trips++;
}

static void latency(void) {
    for (long bytes = 8; bytes <= 16 << 20; bytes *= 8) {
        long n = vary(bytes);
        CASE(n, bounce(n, MPI_BYTE), "roundtrip/%ld", bytes);
    }
    int n = vary(256);
    CASE(n, bounce_unannounced(n), "roundtrip-probe-any/256");
    char *own[] = {a, b};
    MPI_Alloc_mem(4 << 20, MPI_INFO_NULL, &a), MPI_Alloc_mem(4 << 20, MPI_INFO_NULL, &b);
    for (long bytes = 32 << 10; bytes <= 2 << 20; bytes *= 8) {
        long n = vary(bytes);
        CASE(n, bounce(n, MPI_BYTE), "roundtrip-alloc-mem/%ld", bytes);
    }
    MPI_Free_mem(a), MPI_Free_mem(b), a = own[0], b = own[1];
}

GROUP(latency, .name = "latency", .ranks = 2)
