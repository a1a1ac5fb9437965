// ranks: 3
// finds: error: data are sent as one type and received as another
// says: 1 MPI_INT from rank 1 for 1 MPI_FLOAT on rank 2
#include "check.h"

int main(void) {
    start();
    int out[3] = {0}, in[3], ones[] = {1, 1, 1}, places[] = {0, 4, 8};
    MPI_Datatype sent[] = {MPI_INT, MPI_INT, MPI_INT}, received[] = {MPI_INT, rank == 2 ? MPI_FLOAT : MPI_INT, MPI_INT};
    MPI_Alltoallw(out, ones, places, sent, in, ones, places, received, WORLD); // here: ranks 1, 2
    return finish();
}
