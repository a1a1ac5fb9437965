// ranks: 2
// finds: error: a send buffer was freed in flight
#include "check.h"
#include <sys/mman.h>

int main(void) {
    start();
    int *values = mmap(NULL, 4096, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    MPI_Request request;
    if (rank == 0) {
        MPI_Isend(values, 1, MPI_INT, 1, 0, WORLD, &request); // here: rank 0
        munmap(values, 4096);
        MPI_Wait(&request, MPI_STATUS_IGNORE); // here: rank 0
    } else {
        MPI_Recv(values, 1, MPI_INT, 0, 0, WORLD, MPI_STATUS_IGNORE);
    }
    return finish();
}
