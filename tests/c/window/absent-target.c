/* Passive operations complete while their target stays outside MPI, or drops in and out of it. */
#include "windows.h"
#include <sched.h>
#include <sys/uio.h>

enum { ROW = 20000, ROUNDS = 200 };

/* Sandboxes may forbid it, and private memory then needs its owner's progress. */
static int can_copy_between_processes(void) {
    long ids[2][2], own[2] = {getpid(), (long)&rank}, seen = 0;
    MPI_Allgather(own, 2, MPI_LONG, ids, 2, MPI_LONG, WORLD);
    struct iovec local = {&seen, sizeof rank}, remote = {(void *)ids[1 - rank][1], sizeof rank};
    int can = process_vm_readv(ids[1 - rank][0], &local, 1, &remote, 1, 0) > 0;
    MPI_Allreduce(MPI_IN_PLACE, &can, 1, MPI_INT, MPI_LAND, WORLD);
    return can;
}

static void work_on_rank_1(Window window) {
    static long ones[ROW], seen[ROW];
    for (int index = 0; index < ROW; index++) ones[index] = 1;
    MPI_Win_lock(MPI_LOCK_EXCLUSIVE, 1, 0, window.win);
    for (int round = 0; round < ROUNDS; round++) {
        int count = round % 10 ? 1 : ROW;
        MPI_Get_accumulate(ones, count, MPI_LONG, seen, count, MPI_LONG, 1, at(window, 1, 1), count, MPI_LONG, MPI_SUM,
                           window.win);
        MPI_Win_flush(1, window.win);
        CHECK_EQUAL(seen[0], round);
        if (count == ROW) CHECK_EQUAL(seen[ROW - 1], round / 10);
    }
    MPI_Put(ones, 1, MPI_LONG, 1, at(window, 1, 0), 1, MPI_LONG, window.win);
    MPI_Win_unlock(1, window.win);
}

int main(void) {
    start();
    int can_copy = can_copy_between_processes();
    FOR_EACH_KIND(kind) {
        int is_private = kind == OVER_PRIVATE || kind == DYNAMIC_PRIVATE;
        for (int drops_in = is_private && !can_copy; drops_in < 2; drops_in++) {
            Window window = open_window(kind, ROW + 1);
            if (rank == 0) work_on_rank_1(window);
            for (int turn = 0; rank == 1 && !*(volatile long *)window.own; turn++) {
                if (drops_in && turn % 32 < 16) MPI_Win_sync(window.win);
                sched_yield();
            }
            close_window(window);
        }
    }
    return finish();
}
