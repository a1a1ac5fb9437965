// ranks: 4
// says: called from main at
// finds: error: the ranks of a reduction give different operations (10 times)
// says: on solver: MPI_SUM on ranks 0-2; MPI_MAX on rank 3
#include "check.h"

static void residual(MPI_Comm comm) {
    double value = 1;
    MPI_Allreduce(MPI_IN_PLACE, &value, 1, MPI_DOUBLE, rank == 3 ? MPI_MAX : MPI_SUM, comm); // here: ranks 0-3
}

int main(void) {
    start();
    MPI_Comm solver;
    MPI_Comm_dup(WORLD, &solver);
    MPI_Comm_set_name(solver, "solver");
    for (int step = 0; step < 10; step++) residual(solver);
    MPI_Comm_free(&solver);
    return finish();
}
