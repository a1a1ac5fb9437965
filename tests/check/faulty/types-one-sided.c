// ranks: 2
// finds: error: data are sent as one type and received as another
// says: rank 1 moves 1 MPI_DOUBLE into 1 MPI_LONG
#include "check.h"

int main(void) {
    start();
    double exposed = 0;
    long fetched;
    MPI_Win win;
    MPI_Win_create(&exposed, sizeof exposed, 1, MPI_INFO_NULL, WORLD, &win);
    MPI_Win_fence(0, win);
    if (rank == 1) MPI_Get(&fetched, 1, MPI_LONG, 0, 0, 1, MPI_DOUBLE, win); // here: rank 1
    MPI_Win_fence(0, win);
    MPI_Win_free(&win);
    return finish();
}
