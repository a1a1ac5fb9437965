// ranks: singleton 2 5
#include "members.h"

static void duplicates(void) {
    MPI_Comm first, second;
    MPI_Request request;
    MPI_Comm_dup(WORLD, &first);
    MPI_Comm_idup(first, &second, &request);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    check_likeness(first, first, MPI_IDENT), check_likeness(first, second, MPI_CONGRUENT);
    check_comm(first, stepping(0, 1, 0, size)), check_comm(second, stepping(0, 1, 0, size));
}

static void splits(void) {
    MPI_Comm made;
    MPI_Comm_split(WORLD, INT32_MAX, -rank, &made);
    check_likeness(made, WORLD, size > 1 ? MPI_SIMILAR : MPI_CONGRUENT);
    check_comm(made, stepping(size - 1, -1, 0, size));
    MPI_Comm_split(WORLD, rank % 2, INT32_MIN, &made), check_comm(made, stepping(rank % 2, 2, 0, size));
    MPI_Comm_split(WORLD, rank ? 0 : MPI_UNDEFINED, 0, &made);
    rank ? check_comm(made, stepping(1, 1, 0, size)) : CHECK(made == MPI_COMM_NULL);
}

static void from_groups(void) {
    List same_parity = stepping(rank % 2, 2, 0, size);
    MPI_Group group = group_of(same_parity);
    MPI_Comm made;
    MPI_Comm_create(WORLD, group, &made), check_comm(made, same_parity);
    MPI_Comm_create(WORLD, MPI_GROUP_EMPTY, &made), CHECK(made == MPI_COMM_NULL);
    MPI_Comm_create_group(WORLD, MPI_GROUP_EMPTY, 0, &made), CHECK(made == MPI_COMM_NULL);
    /* Calls that only some ranks make must not put the others out of step. */
    for (int i = 0; i <= rank % 2; i++) {
        MPI_Comm_create_group(WORLD, group, 7, &made), check_comm(made, same_parity);
        MPI_Comm_create_from_group(group, "tag", MPI_INFO_NULL, MPI_ERRORS_ARE_FATAL, &made);
        check_comm(made, same_parity);
    }
    MPI_Group_free(&group);
}

/* Communicators made by equal calls keep their messages apart. */
static void contexts_differ(void) {
    MPI_Group group;
    MPI_Comm made[12];
    MPI_Request sends[12];
    int numbers[12], count = 0;
    MPI_Comm_group(WORLD, &group);
    for (int twice = 0; twice < 2; twice++) {
        MPI_Comm_dup(WORLD, &made[count++]);
        MPI_Comm_dup(made[0], &made[count++]);
        MPI_Comm_split(WORLD, 0, 0, &made[count++]);
        MPI_Comm_create(WORLD, group, &made[count++]);
        MPI_Comm_create_group(WORLD, group, 0, &made[count++]);
        MPI_Comm_create_from_group(group, "", MPI_INFO_NULL, MPI_ERRORS_ARE_FATAL, &made[count++]);
    }
    for (int i = 0; i < count; i++) {
        numbers[i] = i;
        MPI_Isend(&numbers[i], 1, MPI_INT, (rank + 1) % size, 0, made[i], &sends[i]);
    }
    for (int i = count - 1, number; i >= 0; i--) {
        MPI_Recv(&number, 1, MPI_INT, MPI_ANY_SOURCE, MPI_ANY_TAG, made[i], MPI_STATUS_IGNORE);
        CHECK_EQUAL(number, i);
    }
    for (int i = 0; i < count; i++) MPI_Wait(&sends[i], MPI_STATUS_IGNORE), MPI_Comm_free(&made[i]);
    MPI_Group_free(&group);
}

static void mistakes(void) {
    MPI_Comm made, early, guarded, world = WORLD;
    MPI_Group group;
    int count;
    MPI_Comm_dup(WORLD, &early);
    return_errors();
    CHECK_CLASS(MPI_Comm_split(early, 0, 0, NULL), MPI_ERR_ARG);
    /* An inherited handler stays when the parent's changes. */
    MPI_Comm_dup(WORLD, &guarded), MPI_Comm_set_errhandler(WORLD, MPI_ERRORS_ARE_FATAL);
    CHECK_CLASS(MPI_Comm_split(guarded, 0, 0, NULL), MPI_ERR_ARG);
    return_errors();
    CHECK(!MPI_Comm_disconnect(&early) && early == MPI_COMM_NULL && !MPI_Comm_free(&guarded));
    CHECK_CLASS(MPI_Comm_disconnect(&world), MPI_ERR_COMM);
    MPI_Comm_group(WORLD, &group);
    CHECK_CLASS(MPI_Comm_split(WORLD, -5, 0, &made), MPI_ERR_ARG);
    CHECK_CLASS(MPI_Comm_create_group(WORLD, group, -1, &made), MPI_ERR_TAG);
    CHECK_CLASS(MPI_Comm_remote_size(WORLD, &count), MPI_ERR_COMM);
    CHECK_CLASS(MPI_Intercomm_merge(WORLD, 0, &made), MPI_ERR_COMM);
    CHECK_CLASS(MPI_Comm_free(&world), MPI_ERR_COMM);
    if (size > 1) CHECK_CLASS(MPI_Comm_create(MPI_COMM_SELF, group, &made), MPI_ERR_GROUP);
    MPI_Group_free(&group);
}

int main(void) {
    start();
    from_groups(), duplicates(), splits(), contexts_differ(), mistakes(), duplicates();
    return finish();
}
