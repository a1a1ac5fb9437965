// ranks: 6
#include "members.h"

#define LIST(...) ((List){LENGTH(((int[]){__VA_ARGS__})), {__VA_ARGS__}})

int main(void) {
    start();
    MPI_Group left = group_of(LIST(4, 0, 5, 2)), right = group_of(LIST(2, 3, 4)), made;
    MPI_Group_union(left, right, &made), check_group(made, LIST(4, 0, 5, 2, 3));
    MPI_Group_union(MPI_GROUP_EMPTY, right, &made), check_group(made, LIST(2, 3, 4));
    MPI_Group_intersection(left, right, &made), check_group(made, LIST(4, 2));
    MPI_Group_difference(left, right, &made), check_group(made, LIST(0, 5));
    MPI_Group_excl(left, 2, (int[]){3, 1}, &made), check_group(made, LIST(4, 5));
    MPI_Group_range_incl(left, 2, (int[][3]){{3, 0, -2}, {0, 0, 1}}, &made), check_group(made, LIST(2, 0, 4));
    MPI_Group_range_excl(left, 1, (int[][3]){{0, 3, 2}}, &made), check_group(made, LIST(0, 2));
    MPI_Group_difference(left, left, &made);
    CHECK(made == MPI_GROUP_EMPTY);
    MPI_Group_free(&made);
    CHECK(made == MPI_GROUP_NULL);

    int translated[3], likeness;
    MPI_Group_translate_ranks(left, 3, (int[]){MPI_PROC_NULL, 1, 0}, right, translated);
    CHECK(translated[0] == MPI_PROC_NULL && translated[1] == MPI_UNDEFINED && translated[2] == 2);
    MPI_Group_compare(right, group_of(LIST(2, 3, 4)), &likeness), CHECK(likeness == MPI_IDENT);
    MPI_Group_compare(right, group_of(LIST(3, 2, 4)), &likeness), CHECK(likeness == MPI_SIMILAR);
    MPI_Group_compare(right, left, &likeness), CHECK(likeness == MPI_UNEQUAL);

    return_errors();
    CHECK_CLASS(MPI_Group_incl(left, 2, (int[]){1, 1}, &made), MPI_ERR_RANK);
    CHECK_CLASS(MPI_Group_excl(left, 1, (int[]){-1}, &made), MPI_ERR_RANK);
    CHECK_CLASS(MPI_Group_translate_ranks(left, 1, (int[]){4}, right, translated), MPI_ERR_RANK);
    CHECK_CLASS(MPI_Group_range_incl(left, 1, (int[][3]){{0, 3, 0}}, &made), MPI_ERR_ARG);
    CHECK_CLASS(MPI_Group_size(MPI_GROUP_NULL, &likeness), MPI_ERR_GROUP);
    return finish();
}
