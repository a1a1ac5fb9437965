// ranks: 1
// finds: error: data are sent as one type and received as another
// says: to rank 0 of spawned job 1
#include "check.h"
#include <errno.h>

int main(void) {
    start();
    int value = 0;
    MPI_Comm other;
    MPI_Comm_get_parent(&other);
    if (other == MPI_COMM_NULL) {
        MPI_Comm_spawn(program_invocation_name, MPI_ARGV_NULL, 1, MPI_INFO_NULL, 0, WORLD, &other, MPI_ERRCODES_IGNORE);
        MPI_Send(&value, 1, MPI_INT, 0, 0, other); // here: rank 0
    } else {
        MPI_Recv(&value, 1, MPI_FLOAT, 0, 0, other, MPI_STATUS_IGNORE); // here: rank 0 of spawned job 1
    }
    MPI_Comm_disconnect(&other);
    return finish();
}
