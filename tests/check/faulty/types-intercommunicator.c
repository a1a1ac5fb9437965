// ranks: 3
// finds: error: data are sent as one type and received as another
// says: 2 MPI_DOUBLE from rank 0 for 4 MPI_FLOAT on ranks 1, 2
#include "check.h"

int main(void) {
    start();
    double values[4] = {0};
    MPI_Comm half, both;
    MPI_Comm_split(WORLD, rank > 0, 0, &half);
    MPI_Intercomm_create(half, 0, WORLD, rank == 0, 0, &both);
    if (rank == 0)
        MPI_Scatter_c(values, 2, MPI_DOUBLE, NULL, 0, MPI_DATATYPE_NULL, MPI_ROOT, both); // here: rank 0
    else
        MPI_Scatter(NULL, 0, MPI_DATATYPE_NULL, values, 4, MPI_FLOAT, 0, both); // here: ranks 1, 2
    MPI_Comm_free(&both);
    MPI_Comm_free(&half);
    return finish();
}
