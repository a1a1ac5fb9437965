// ranks: 3
// finds: error: the ranks of a collective disagree about the amount of data
// says: 1 MPI_INT from rank 2 for 2 MPI_INT on rank 1
#include "check.h"

int main(void) {
    start();
    int out[2] = {0}, in[4], ones[] = {1, 1}, counts[] = {1, rank == 1 ? 2 : 1}, places[] = {0, 1};
    MPI_Comm ring;
    return_errors();
    MPI_Cart_create(WORLD, 1, &size, ones, 0, &ring);
    MPI_Neighbor_alltoallv(out, ones, places, MPI_INT, in, counts, places, MPI_INT, ring); // here: ranks 1, 2
    MPI_Comm_free(&ring);
    return finish();
}
