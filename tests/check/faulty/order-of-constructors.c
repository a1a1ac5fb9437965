// ranks: 2
// finds: error: ranks make different collective calls
// says: MPI_Comm_dup on rank 0; MPI_Comm_create on rank 1
#include "check.h"

int main(void) {
    start();
    MPI_Comm copy;
    MPI_Group all;
    MPI_Comm_group(WORLD, &all);
    if (rank == 0)
        MPI_Comm_dup(WORLD, &copy); // here: rank 0
    else
        MPI_Comm_create(WORLD, all, &copy); // here: rank 1
    MPI_Comm_free(&copy);
    MPI_Group_free(&all);
    return finish();
}
