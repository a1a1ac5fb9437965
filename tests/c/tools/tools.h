/* What the tests of the tool interface share. */
#include "check.h"

#define OK(call) CHECK_EQUAL(call, MPI_SUCCESS)

static inline void start_tools(void) {
    int provided;
    OK(MPI_T_init_thread(MPI_THREAD_MULTIPLE, &provided));
    CHECK_EQUAL(provided, MPI_THREAD_MULTIPLE);
}

/* Receives a later message, so that those which this process has sent itself are taken in as unexpected. */
static inline void overtake(MPI_Comm comm, int self) {
    MPI_Request later;
    MPI_Irecv(NULL, 0, MPI_CHAR, self, 99, comm, &later), MPI_Send(NULL, 0, MPI_CHAR, self, 99, comm);
    MPI_Wait(&later, MPI_STATUS_IGNORE);
}
