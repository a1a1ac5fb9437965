// ranks: 2
// finds: error: data are sent as one type and received as another
// says: sends 2 x {MPI_INT, MPI_DOUBLE}
// says: at byte 4, MPI_DOUBLE meets MPI_LONG
#include "check.h"

int main(void) {
    start();
    double values[4] = {0};
    MPI_Datatype pair, fields[] = {MPI_INT, rank ? MPI_LONG : MPI_DOUBLE};
    MPI_Request request;
    MPI_Type_create_struct(2, (int[]){1, 1}, (MPI_Aint[]){0, 8}, fields, &pair);
    MPI_Type_commit(&pair);
    if (rank == 0)
        MPI_Send_init(values, 2, pair, 1, 0, WORLD, &request); // here: rank 0
    else
        MPI_Recv_init(values, 2, pair, 0, 0, WORLD, &request); // here: rank 1
    MPI_Type_free(&pair);
    MPI_Start(&request);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    MPI_Request_free(&request);
    return finish();
}
