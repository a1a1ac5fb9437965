// ranks: 2
// finds: error: the ranks of a reduction give different operations
// says: MPI_MIN on rank 0; MPI_MAX on rank 1
#include "check.h"

int main(void) {
    start();
    int value = rank, result;
    MPI_Op op = rank ? MPI_MAX : MPI_MIN;
    MPI_Request request;
    MPI_Allreduce_init(&value, &result, 1, MPI_INT, op, WORLD, MPI_INFO_NULL, &request); // here: ranks 0, 1
    MPI_Start(&request);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    MPI_Request_free(&request);
    return finish();
}
