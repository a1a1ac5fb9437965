// ranks: 2 7
#include "members.h"

int main(void) {
    start();
    int odd = rank % 2;
    List sides[2] = {stepping(0, 2, 0, size), stepping(1, 2, 0, size)}, local = sides[odd], remote = sides[!odd];
    int leader = local.count - 1, is_leader = local.ranks[leader] == rank;
    MPI_Comm side, inter, made;
    MPI_Comm_split(WORLD, odd, 0, &side);

    /* Only the leader's peer communicator counts, and the tag leaves the user's own messages alone. */
    MPI_Request bystander;
    int number, arrived;
    MPI_Irecv(&number, 1, MPI_INT, MPI_ANY_SOURCE, 3, WORLD, &bystander);
    MPI_Comm peer = is_leader ? WORLD : MPI_COMM_NULL;
    MPI_Intercomm_create(side, leader, peer, is_leader ? remote.ranks[remote.count - 1] : -77, 3, &inter);
    MPI_Test(&bystander, &arrived, MPI_STATUS_IGNORE), CHECK(!arrived);
    MPI_Cancel(&bystander), MPI_Wait(&bystander, MPI_STATUS_IGNORE);

    MPI_Comm_dup(inter, &made);
    check_likeness(inter, made, MPI_CONGRUENT), check_likeness(inter, side, MPI_UNEQUAL);
    check_sides(made, local, remote);
    MPI_Intercomm_create(side, 0, inter, 0, 0, &made), check_sides(made, local, remote);

    MPI_Intercomm_merge(inter, !odd, &made), check_comm(made, joined(sides[1], sides[0]));
    MPI_Intercomm_merge(inter, 1, &made), check_comm(made, joined(sides[0], sides[1]));

    /* Neighbours pair up. With an odd size the last colour is on one side only. */
    MPI_Comm_split(inter, rank / 2, 0, &made);
    (rank ^ 1) < size ? check_sides(made, (List){1, {rank}}, (List){1, {rank ^ 1}}) : CHECK(made == MPI_COMM_NULL);
    MPI_Comm_split_type(inter, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &made), check_sides(made, local, remote);

    /* The even side comes backwards, and the odd side keeps only its first rank. */
    List chosen[2] = {stepping(sides[0].ranks[sides[0].count - 1], -2, 0, size), {1, {1}}};
    MPI_Comm_create(inter, group_of(chosen[odd]), &made);
    !odd || rank == 1 ? check_sides(made, chosen[odd], chosen[!odd]) : CHECK(made == MPI_COMM_NULL);
    MPI_Comm_create(inter, odd ? MPI_GROUP_EMPTY : group_of(local), &made), CHECK(made == MPI_COMM_NULL);

    for (int twice = 0; twice < 2; twice++) {
        MPI_Intercomm_create_from_groups(group_of(local), leader, is_leader ? group_of(remote) : MPI_GROUP_NULL,
                                         remote.count - 1, "tag", MPI_INFO_NULL, MPI_ERRORS_ARE_FATAL, &made);
        check_sides(made, local, remote);
    }

    /* A leader's mistake reaches its whole group, which would otherwise wait for ever. */
    MPI_Comm_set_errhandler(side, MPI_ERRORS_RETURN);
    CHECK_CLASS(MPI_Intercomm_create(side, leader, WORLD, size, 0, &made), MPI_ERR_RANK);
    CHECK_CLASS(MPI_Intercomm_create(side, local.count, WORLD, 0, 0, &made), MPI_ERR_RANK);
    check_sides(inter, local, remote), check_comm(side, local);
    return finish();
}
