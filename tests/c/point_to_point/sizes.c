/* Every protocol, on both sides of its limits, between every kind of memory, whichever side comes first. */
// ranks: singleton 2 3
// settings: TUTTI_SINGLE_COPY=0
// settings: TUTTI_LOCAL_CORES=1
// flags: -O2
// settings: TUTTI_TRANSPORTS=tcp
#include "../pattern.h"

enum { MOST = (2 << 20) + 77, GUARD = 64 };

static void transfer(char *from, char *to, int bytes, int synchronous, int late) {
    int next = (rank + 1) % size, previous = (rank + size - 1) % size;
    MPI_Request send, receive;
    MPI_Status status;
    fill(from, bytes, bytes + rank), memset(to, 0, bytes + GUARD);
    if (!late) MPI_Irecv(to, bytes + GUARD, MPI_BYTE, previous, 5, WORLD, &receive);
    (synchronous ? MPI_Issend : MPI_Isend)(from, bytes, MPI_BYTE, next, 5, WORLD, &send);
    if (late) MPI_Probe(previous, 5, WORLD, &status), MPI_Irecv(to, bytes + GUARD, MPI_BYTE, previous, 5, WORLD, &receive);
    MPI_Wait(&send, MPI_STATUS_IGNORE);
    memset(from, 0, bytes);
    MPI_Wait(&receive, &status);
    CHECK_EQUAL(count_of(&status, MPI_BYTE), bytes);
    CHECK(status.MPI_SOURCE == previous && status.MPI_TAG == 5);
    check_filled(to, bytes, bytes + previous);
    for (int i = 0; i < GUARD; i++) CHECK_EQUAL(to[bytes + i], 0);
}

int main(void) {
    const int sizes[] = {0, 1, 40, 41, 8192, 8193, 16384, 16385, 131072, 131073, 524288, 524289, MOST};
    char *from[2] = {malloc(MOST)}, *to[2] = {malloc(MOST + GUARD)};
    start();
    MPI_Alloc_mem(MOST, MPI_INFO_NULL, &from[1]), MPI_Alloc_mem(MOST + GUARD, MPI_INFO_NULL, &to[1]);
    for (int i = 0; i < LENGTH(sizes); i++)
        for (int way = 0; way < 16; way++) transfer(from[way & 1], to[way >> 1 & 1], sizes[i], way >> 2 & 1, way >> 3);
    MPI_Free_mem(from[1]), MPI_Free_mem(to[1]);
    free(from[0]), free(to[0]);
    return finish();
}
