// ranks: 1 4
#include "members.h"
#include <sched.h>

#define RESOURCE "mpi_hw_resource_type"

static MPI_Comm split_by(int type, const char *key, const char *value) {
    MPI_Info info;
    MPI_Comm made;
    MPI_Info_create(&info), MPI_Info_set(info, key, value);
    MPI_Comm_split_type(WORLD, type, 0, info, &made);
    MPI_Info_free(&info);
    return made;
}

/* Binds even ranks to one hardware thread and odd ranks to another, if there are two. Returns how many are used. */
static int bind_by_parity(void) {
    cpu_set_t allowed, anywhere;
    int found[2], count = 0;
    sched_getaffinity(0, sizeof allowed, &allowed);
    MPI_Allreduce(&allowed, &anywhere, sizeof allowed, MPI_BYTE, MPI_BOR, WORLD);
    for (int cpu = 0; cpu < CPU_SETSIZE && count < 2 && count < size; cpu++)
        if (CPU_ISSET(cpu, &anywhere)) found[count++] = cpu;
    CPU_ZERO(&allowed);
    CPU_SET(found[rank % count], &allowed);
    CHECK(!sched_setaffinity(0, sizeof allowed, &allowed));
    return count;
}

int main(void) {
    start();
    int threads = bind_by_parity(), found, length = 64;
    List all = stepping(0, 1, 0, size), same_thread = stepping(rank % threads, threads, 0, size);
    char value[64];
    MPI_Comm made;
    MPI_Info info;

    MPI_Comm_split_type(WORLD, rank ? MPI_COMM_TYPE_SHARED : MPI_UNDEFINED, -rank, MPI_INFO_NULL, &made);
    rank ? check_comm(made, stepping(size - 1, -1, 1, size)) : CHECK(made == MPI_COMM_NULL);
    check_comm(split_by(MPI_COMM_TYPE_HW_GUIDED, RESOURCE, "mpi_shared_memory"), all);
    check_comm(split_by(MPI_COMM_TYPE_HW_GUIDED, RESOURCE, "machine"), all);
    check_comm(split_by(MPI_COMM_TYPE_RESOURCE_GUIDED, RESOURCE, "hwloc://PU"), same_thread);
    check_comm(split_by(MPI_COMM_TYPE_RESOURCE_GUIDED, "mpi_pset_name", "mpi://WORLD"), all);
    check_comm(split_by(MPI_COMM_TYPE_RESOURCE_GUIDED, "mpi_pset_name", "mpi://SELF"), (List){1, {rank}});
    CHECK(split_by(MPI_COMM_TYPE_HW_GUIDED, RESOURCE, "abacus") == MPI_COMM_NULL);
    CHECK(split_by(MPI_COMM_TYPE_HW_GUIDED, "mpi_pset_name", "mpi://WORLD") == MPI_COMM_NULL);

    MPI_Info_create(&info);
    MPI_Comm_split_type(WORLD, MPI_COMM_TYPE_HW_UNGUIDED, 0, info, &made);
    MPI_Info_get_string(info, RESOURCE, &length, value, &found);
    CHECK_EQUAL(found, threads > 1);
    if (found) check_comm(split_by(MPI_COMM_TYPE_HW_GUIDED, RESOURCE, value), same_thread);
    found ? check_comm(made, same_thread) : CHECK(made == MPI_COMM_NULL);
    MPI_Info_free(&info);

    MPI_Get_hw_resource_info(&info);
    length = sizeof value;
    MPI_Info_get_string(info, "hwloc://PU", &length, value, &found);
    CHECK(found), CHECK_TEXT(value, "true");
    MPI_Info_free(&info);
    return finish();
}
