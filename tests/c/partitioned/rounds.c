/* Short and long streams, cut differently on the two sides: a partition arrives early, and never falsely. */
// flags: -O2
// settings: TUTTI_TRANSPORTS=tcp
#include "../pattern.h"

enum { SENT = 12, RECEIVED = 4 };

static void transfer(int each) {
    char *buffer = calloc(SENT, each);
    MPI_Request request;
    MPI_Status status;
    if (rank == 0) MPI_Psend_init(buffer, SENT, each, MPI_BYTE, 1, 9, WORLD, MPI_INFO_NULL, &request);
    else MPI_Precv_init(buffer, RECEIVED, each * (SENT / RECEIVED), MPI_BYTE, 0, 9, WORLD, MPI_INFO_NULL, &request);
    for (int round = 0; round < 4; round++) {
        int arrived = 0;
        MPI_Start(&request);
        if (rank == 0) fill(buffer, SENT * each, round), MPI_Pready_list(5, (int[]){5, 3, 4, 0, 2}, request);
        while (rank == 1 && !arrived) MPI_Parrived(request, 1, &arrived);
        if (rank == 1) MPI_Parrived(request, 0, &arrived);
        if (rank == 1) CHECK(!arrived && buffer[4 * each] == (char)pattern(4 * each, round));
        MPI_Barrier(WORLD);
        if (rank == 0) MPI_Pready_range(6, SENT - 1, request), MPI_Pready(1, request);
        MPI_Wait(&request, &status);
        check_filled(buffer, SENT * each, round);
        if (rank == 1) CHECK(status.MPI_SOURCE == 0 && status.MPI_TAG == 9 && count_of(&status, MPI_BYTE) == SENT * each);
    }
    MPI_Request_free(&request), free(buffer);
}

/* The sender gets as far ahead as it can, and frees its request before the receiver is done. */
static void run_ahead(int partitions) {
    int *values = calloc(partitions, sizeof *values);
    MPI_Request request;
    if (rank == 0) MPI_Psend_init(values, partitions, 1, MPI_INT, 1, 0, WORLD, MPI_INFO_NULL, &request);
    else usleep(20000), MPI_Precv_init(values, 1, partitions, MPI_INT, 0, 0, WORLD, MPI_INFO_NULL, &request);
    for (int round = 0; round < 300 && round * partitions < 50000; round++) {
        MPI_Start(&request);
        for (int i = partitions - 1; rank == 0 && i >= 0; i--) values[i] = round + i, MPI_Pready(i, request);
        MPI_Wait(&request, MPI_STATUS_IGNORE);
        for (int i = 0; i < partitions; i++) CHECK_EQUAL(values[i], round + i);
    }
    MPI_Request_free(&request), free(values);
}

int main(void) {
    start();
    transfer(5), transfer(9000), transfer(200000);
    run_ahead(7), run_ahead(10000);
    return finish();
}
