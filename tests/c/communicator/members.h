/* Checks of who is in a group or communicator, by rank in MPI_COMM_WORLD. */
#ifndef MEMBERS_H
#define MEMBERS_H
#include "check.h"

enum { MOST = 64 };

typedef struct {
    int count, ranks[MOST];
} List;

/* The world ranks first, first + step and so on, while they stay within low..high-1. */
static inline List stepping(int first, int step, int low, int high) {
    List list = {0};
    for (int next = first; next >= low && next < high; next += step) list.ranks[list.count++] = next;
    return list;
}

static inline List joined(List first, List second) {
    for (int i = 0; i < second.count; i++) first.ranks[first.count++] = second.ranks[i];
    return first;
}

static inline MPI_Group group_of(List list) {
    MPI_Group world, group;
    MPI_Comm_group(WORLD, &world);
    MPI_Group_incl(world, list.count, list.ranks, &group);
    MPI_Group_free(&world);
    return group;
}

/* Frees the group. */
static inline void check_group(MPI_Group group, List expected) {
    MPI_Group world;
    int count, own, expected_own = MPI_UNDEFINED;
    MPI_Comm_group(WORLD, &world);
    MPI_Group_size(group, &count);
    CHECK_EQUAL(count, expected.count);
    for (int i = 0, in_world; i < count; i++) {
        MPI_Group_translate_ranks(group, 1, &i, world, &in_world);
        CHECK_EQUAL(in_world, expected.ranks[i]);
        if (in_world == rank) expected_own = i;
    }
    MPI_Group_rank(group, &own);
    CHECK_EQUAL(own, expected_own);
    MPI_Group_free(&group), MPI_Group_free(&world);
}

/* Checks that messages and collectives reach `peers`, in that order. */
static inline void check_traffic(MPI_Comm comm, List peers) {
    int gathered[MOST];
    MPI_Request sends[MOST];
    for (int i = 0; i < peers.count; i++) MPI_Isend(&rank, 1, MPI_INT, i, 0, comm, &sends[i]);
    for (int i = 0, sender; i < peers.count; i++) {
        MPI_Status status;
        MPI_Recv(&sender, 1, MPI_INT, MPI_ANY_SOURCE, MPI_ANY_TAG, comm, &status);
        CHECK_EQUAL(sender, peers.ranks[status.MPI_SOURCE]);
    }
    for (int i = 0; i < peers.count; i++) MPI_Wait(&sends[i], MPI_STATUS_IGNORE);
    MPI_Allgather(&rank, 1, MPI_INT, gathered, 1, MPI_INT, comm);
    CHECK(!memcmp(gathered, peers.ranks, peers.count * sizeof(int)));
}

/* Frees the communicator. `remote` is empty for an intracommunicator. */
static inline void check_sides(MPI_Comm comm, List local, List remote) {
    MPI_Group group;
    int is_inter;
    CHECK(comm != MPI_COMM_NULL);
    MPI_Comm_test_inter(comm, &is_inter);
    CHECK_EQUAL(is_inter, remote.count > 0);
    MPI_Comm_group(comm, &group), check_group(group, local);
    if (is_inter) MPI_Comm_remote_group(comm, &group), check_group(group, remote);
    check_traffic(comm, is_inter ? remote : local);
    MPI_Comm_free(&comm);
}

static inline void check_comm(MPI_Comm comm, List expected) { check_sides(comm, expected, (List){0}); }

static inline void check_likeness(MPI_Comm left, MPI_Comm right, int expected) {
    int likeness;
    MPI_Comm_compare(left, right, &likeness);
    CHECK_EQUAL(likeness, expected);
}

#endif
