// settings: TUTTI_SINGLE_COPY=0
// settings: TUTTI_TRANSPORTS=tcp
/* Regions come and go while others are in use, and one datatype may span several. */
#include "check.h"

enum { REGIONS = 300 };

int main(void) {
    static long cells[2 * REGIONS], seen[3], *mapped;
    long given[3] = {1, 2, 3};
    MPI_Aint own[2], other[2];
    MPI_Datatype across;
    MPI_Win win;
    start();
    int peer = 1 - rank;
    MPI_Alloc_mem(sizeof(long), MPI_INFO_NULL, &mapped);
    MPI_Win_create_dynamic(MPI_INFO_NULL, WORLD, &win);
    MPI_Win_set_errhandler(win, MPI_ERRORS_RETURN);
    CHECK_CLASS(MPI_Win_attach(win, mapped, sizeof(long)), MPI_SUCCESS);
    CHECK_CLASS(MPI_Win_attach(win, cells, sizeof(long)), MPI_SUCCESS);
    MPI_Get_address(cells, &own[0]), MPI_Get_address(mapped, &own[1]);
    MPI_Sendrecv(own, 2, MPI_AINT, peer, 0, other, 2, MPI_AINT, peer, 0, WORLD, MPI_STATUS_IGNORE);

    MPI_Win_lock_all(0, win);
    for (int index = REGIONS - 1; index > 0; index--) {
        CHECK_CLASS(MPI_Win_attach(win, &cells[2 * index], sizeof(long)), MPI_SUCCESS);
        CHECK_CLASS(MPI_Accumulate(given, 1, MPI_LONG, peer, other[0], 1, MPI_LONG, MPI_SUM, win), MPI_SUCCESS);
    }
    CHECK_CLASS(MPI_Win_attach(win, &cells[1], 2 * sizeof(long)), MPI_ERR_RMA_ATTACH);
    CHECK_CLASS(MPI_Win_attach(win, &cells[3], sizeof(long)), MPI_SUCCESS);
    CHECK_CLASS(MPI_Win_attach(win, &cells[4], 0), MPI_SUCCESS);
    CHECK_CLASS(MPI_Win_detach(win, &cells[4]), MPI_SUCCESS);
    CHECK_CLASS(MPI_Win_detach(win, &cells[6]), MPI_SUCCESS);
    CHECK_CLASS(MPI_Win_detach(win, &cells[6]), MPI_ERR_BASE);
    CHECK_CLASS(MPI_Win_flush_all(win), MPI_SUCCESS);
    MPI_Barrier(WORLD);
    CHECK_EQUAL(cells[0], REGIONS - 1);

    MPI_Aint places[] = {other[1], other[0] + 8 * sizeof(long), other[0] + 20 * sizeof(long)};
    MPI_Type_create_hindexed_block(3, 1, places, MPI_LONG, &across);
    MPI_Type_commit(&across);
    CHECK_CLASS(MPI_Accumulate(given, 3, MPI_LONG, peer, 0, 1, across, MPI_REPLACE, win), MPI_SUCCESS);
    CHECK_CLASS(MPI_Fetch_and_op(given, seen, MPI_LONG, peer, other[1], MPI_SUM, win), MPI_SUCCESS);
    CHECK_CLASS(MPI_Put(given, 3, MPI_LONG, peer, other[0] + 2 * sizeof(long), 3, MPI_LONG, win), MPI_SUCCESS);
    CHECK_CLASS(MPI_Win_flush(peer, win), MPI_SUCCESS);
    MPI_Barrier(WORLD);
    CHECK(seen[0] == 1 && *mapped == 2 && cells[8] == 2 && cells[20] == 3 && cells[2] == 1 && cells[4] == 3);

    /* Where only the target knows its regions, the refusal comes with the flush. */
    int code = MPI_Put(given, 1, MPI_LONG, peer, other[0] + 6 * sizeof(long), 1, MPI_LONG, win);
    CHECK_CLASS(code ? code : MPI_Win_flush(peer, win), MPI_ERR_RMA_RANGE);
    CHECK_CLASS(MPI_Win_unlock_all(win), MPI_SUCCESS);
    CHECK_CLASS(MPI_Win_free(&win), MPI_SUCCESS);
    CHECK_EQUAL(cells[6], 0);
    return finish();
}
