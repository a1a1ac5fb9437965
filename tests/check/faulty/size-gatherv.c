// ranks: 3
// finds: error: the ranks of a collective disagree about the amount of data
// says: 1 MPI_INT from rank 2 for 2 MPI_INT on rank 0
#include "check.h"

int main(void) {
    start();
    int own = 0, all[4], counts[] = {1, 1, 2}, places[] = {0, 1, 2};
    return_errors();
    MPI_Gatherv(&own, 1, MPI_INT, all, counts, places, MPI_INT, 0, WORLD); // here: ranks 0, 2
    return finish();
}
