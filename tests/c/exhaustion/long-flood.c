// memcheck: never
// settings: TUTTI_TRANSPORTS=tcp
/* Far more bytes are sent early than their receiver has room for, so they wait at their sender. */
#include "limits.h"

enum { MESSAGES = 4000, BYTES = 100000 };

int main(void) {
    static char message[BYTES];
    static MPI_Request requests[MESSAGES];
    start();
    MPI_Barrier(WORLD);
    leave_memory(160 * MIB);
    for (int index = 0; rank == 1 && index < MESSAGES; index++)
        MPI_Isend(message, BYTES, MPI_CHAR, 0, 0, WORLD, &requests[index]);
    MPI_Barrier(WORLD);
    for (int index = 0; index < MESSAGES; index++) {
        if (rank == 0) MPI_Recv(message, BYTES, MPI_CHAR, 1, 0, WORLD, MPI_STATUS_IGNORE);
        else MPI_Wait(&requests[index], MPI_STATUS_IGNORE);
    }
    return finish();
}
