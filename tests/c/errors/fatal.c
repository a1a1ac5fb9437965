/* The default handler ends the job, and names the call, the argument and the cure. */
// status: 6
// prints: MPI_Send: dest: the communicator has no rank 7; give one from 0 to 1
#include "../check.h"

int main(void) {
    start();
    if (rank == 1) MPI_Send(NULL, 0, MPI_INT, 7, 0, WORLD);
    MPI_Barrier(WORLD);
    return finish();
}
