// status: failure
// prints: MPI_Barrier: MPI is already finalized
#include "../check.h"

int main(void) {
    start();
    return_errors();
    finish();
    return MPI_Barrier(WORLD), 0;
}
