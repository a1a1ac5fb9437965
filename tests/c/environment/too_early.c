// ranks: singleton 2
// status: failure
// prints: MPI_Comm_rank: MPI is not initialized
#include "../check.h"

int main(void) { return MPI_Comm_rank(WORLD, &rank), 0; }
