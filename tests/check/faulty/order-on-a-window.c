// ranks: 2
// status: 125
// finds: error: ranks make different collective calls
// says: in collective call 2 on halo: MPI_Win_fence on rank 0; MPI_Win_free on rank 1
#include "check.h"

int main(void) {
    start();
    int *exposed;
    MPI_Win win;
    MPI_Win_allocate(sizeof(int), 1, MPI_INFO_NULL, WORLD, &exposed, &win);
    MPI_Win_set_name(win, "halo");
    MPI_Win_fence(0, win);
    if (rank == 0) MPI_Win_fence(0, win); // here: rank 0
    MPI_Win_free(&win); // here: rank 1
    return finish();
}
