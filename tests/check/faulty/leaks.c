// ranks: 2
// status: 0
// finds: warning: a handle is never freed (2 times)
// finds: warning: a handle is never freed (2 times)
// finds: warning: a handle is never freed (6 times)
// says: rank 0 still has the communicator
// says: rank 0 still has the datatype
// says: rank 0 still has the persistent request
#include "check.h"

int main(void) {
    start();
    MPI_Comm copy;
    MPI_Datatype row;
    MPI_Request request;
    MPI_Comm_dup(WORLD, &copy); // here: ranks 0, 1
    MPI_Recv_init(NULL, 0, MPI_INT, 0, 0, WORLD, &request); // here: ranks 0, 1
    for (int length = 0; length < 4; length++) MPI_Type_contiguous(length, MPI_INT, &row); // here: ranks 0, 1
    MPI_Type_free(&row);
    return finish();
}
