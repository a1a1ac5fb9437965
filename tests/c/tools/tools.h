/* What the tests of the tool interface share. */
#include "check.h"

#define OK(call) CHECK_EQUAL(call, MPI_SUCCESS)

static inline void start_tools(void) {
    int provided;
    OK(MPI_T_init_thread(MPI_THREAD_MULTIPLE, &provided));
    CHECK_EQUAL(provided, MPI_THREAD_MULTIPLE);
}
