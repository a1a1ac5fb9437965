// ranks: singleton 3
/* Sessions open one after another and side by side, before, during and after MPI_Init. */
#include "check.h"
#include <mpix.h>

static void check_value(MPI_Info info, const char *key, const char *expected) {
    char value[MPI_MAX_INFO_VAL] = "";
    int length = sizeof value, found;
    MPI_Info_get_string(info, key, &length, value, &found);
    CHECK_TEXT(value, expected);
    MPI_Info_free(&info);
}

static void use_every_set(MPI_Session session) {
    int sets;
    MPI_Session_get_num_psets(session, MPI_INFO_NULL, &sets);
    CHECK(sets >= 2);
    for (int set = 0; set < sets; set++) {
        char name[MPI_MAX_PSET_NAME_LEN], text[16];
        int length = 0, one = 1, members, sum;
        MPI_Group group;
        MPI_Comm comm;
        MPI_Info info;
        MPI_Errhandler handler;
        MPI_Session_get_nth_pset(session, MPI_INFO_NULL, set, &length, NULL);
        MPI_Session_get_nth_pset(session, MPI_INFO_NULL, set, &length, name);
        CHECK_EQUAL(length, strlen(name) + 1);
        MPI_Group_from_session_pset(session, name, &group);
        MPI_Group_size(group, &members);
        sprintf(text, "%d", members);
        MPI_Session_get_pset_info(session, name, &info), check_value(info, "mpi_size", text);
        MPI_Comm_create_from_group(group, name, MPI_INFO_NULL, MPI_ERRORS_ABORT, &comm);
        MPI_Comm_get_errhandler(comm, &handler), CHECK(handler == MPI_ERRORS_ABORT);
        MPI_Allreduce(&one, &sum, 1, MPI_INT, MPI_SUM, comm);
        CHECK_EQUAL(sum, members);
        MPI_Errhandler_free(&handler), MPI_Comm_free(&comm), MPI_Group_free(&group);
    }
}

static void two_sessions(void) {
    MPI_Session first, second;
    MPI_Info info;
    MPI_Group group;
    MPI_Info_create(&info);
    MPI_Info_set(info, "thread_level", "MPI_THREAD_SOMETIMES");
    CHECK(MPI_Session_init(info, MPI_ERRORS_RETURN, &first) != MPI_SUCCESS);
    MPI_Info_set(info, "thread_level", "MPI_THREAD_FUNNELED");
    MPI_Info_set(info, "mpi_memory_alloc_kinds", "abacus,mpi:alloc_mem,system");
    CHECK(!MPI_Session_init(info, MPI_ERRORS_RETURN, &first));
    MPI_Info_free(&info);
    MPI_Session_get_info(first, &info), check_value(info, "thread_level", "MPI_THREAD_FUNNELED");
    const char *kinds = MPIX_Query_cuda_support() ? "mpi,system,cuda,mpi:alloc_mem" : "mpi,system,mpi:alloc_mem";
    MPI_Session_get_info(first, &info), check_value(info, "mpi_memory_alloc_kinds", kinds);
    CHECK_CLASS(MPI_Group_from_session_pset(first, "mpi://NOWHERE", &group), MPI_ERR_ARG);
    use_every_set(first);

    MPI_Session_init(MPI_INFO_NULL, MPI_ERRORS_ARE_FATAL, &second);
    CHECK(!MPI_Session_finalize(&first) && first == MPI_SESSION_NULL);
    MPI_Session_get_info(second, &info), check_value(info, "thread_level", "MPI_THREAD_MULTIPLE");
    use_every_set(second);
    MPI_Session_finalize(&second);
}

int main(void) {
    two_sessions(), two_sessions();
    start(), two_sessions(), finish();
    two_sessions();
    return 0;
}
