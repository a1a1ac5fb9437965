/* A send whose request was freed arrives after its sender has begun to finalize. Unreceived messages are no error. */
// settings: TUTTI_SINGLE_COPY=0
// settings: TUTTI_TRANSPORTS=tcp
#include "../pattern.h"

int main(void) {
    static char data[4 << 20];
    MPI_Request request;
    start();
    if (rank == 0) fill(data, sizeof data, 0);
    for (int tag = 0; tag < 600 && rank == 0; tag++)
        MPI_Isend(data, tag < 2 ? sizeof data : 1000, MPI_BYTE, 1, tag, WORLD, &request), MPI_Request_free(&request);
    if (rank == 1) {
        usleep(50000);
        MPI_Recv(data, sizeof data, MPI_BYTE, 0, 1, WORLD, MPI_STATUS_IGNORE);
        check_filled(data, sizeof data, 0);
    }
    return finish();
}
