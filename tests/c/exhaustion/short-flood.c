// memcheck: never
// settings: TUTTI_TRANSPORTS=tcp
// status: 1
// prints: that it has not received (receive them sooner
/* Messages that are never received fill their receiver's memory, which ends the job with the reason. */
#include "limits.h"

int main(void) {
    start();
    MPI_Barrier(WORLD);
    if (rank == 0) leave_memory(16 * MIB), MPI_Recv(NULL, 0, MPI_INT, 1, 1, WORLD, MPI_STATUS_IGNORE);
    else
        for (;;) MPI_Send(&rank, 1, MPI_INT, 0, 0, WORLD);
    return 0;
}
