// ranks: 2
// finds: error: the ranks of a collective name different roots
// says: root 0 on rank 0; root 1 on rank 1
#include "check.h"

int main(void) {
    start();
    int value = 0;
    MPI_Bcast(&value, 1, MPI_INT, rank, WORLD); // here: ranks 0, 1
    return finish();
}
