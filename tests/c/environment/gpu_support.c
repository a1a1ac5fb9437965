// ranks: singleton
// settings: TUTTI_GPU=false
#include "check.h"
#include <mpix.h>

int main(void) {
    int has_driver = !access("/dev/nvidiactl", F_OK) || !access("/dev/dxg", F_OK);
    int expected = has_driver && !getenv("TUTTI_GPU"), flag, length = MPI_MAX_INFO_VAL;
    CHECK_EQUAL(MPIX_Query_cuda_support(), expected);
    start(), return_errors();
    MPIX_GPU_query_support(MPIX_GPU_SUPPORT_CUDA, &flag);
    CHECK_EQUAL(flag, expected);
    MPIX_GPU_query_support(MPIX_GPU_SUPPORT_HIP, &flag);
    CHECK_EQUAL(flag, 0);
    CHECK_CLASS(MPIX_GPU_query_support(7, &flag), MPI_ERR_ARG);

    MPI_Info info;
    MPI_Session session;
    char kinds[MPI_MAX_INFO_VAL];
    MPI_Info_create(&info), MPI_Info_set(info, "mpi_memory_alloc_kinds", "cuda:managed,cuda:texture,rocm");
    MPI_Session_init(info, MPI_ERRORS_ARE_FATAL, &session), MPI_Session_get_info(session, &info);
    MPI_Info_get_string(info, "mpi_memory_alloc_kinds", &length, kinds, &flag);
    CHECK_TEXT(kinds, expected ? "mpi,system,cuda,cuda:managed" : "mpi,system");
    MPI_Session_finalize(&session);
    return finish();
}
