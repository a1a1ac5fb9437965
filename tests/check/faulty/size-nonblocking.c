// ranks: 2
// finds: error: the ranks of a collective disagree about the amount of data
// says: 2 MPI_INT from rank 0 for 3 MPI_INT on rank 1
#include "check.h"

int main(void) {
    start();
    int values[3] = {0};
    MPI_Request request;
    return_errors();
    MPI_Ibcast(values, 2 + rank, MPI_INT, 0, WORLD, &request); // here: ranks 0, 1
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    return finish();
}
