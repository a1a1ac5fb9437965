// abi: mpich
// ranks: 3
// settings: FI_PROVIDER=shm
// flags: -O2
/* Puts and gets over libfabric respect locks, and are complete when their epoch ends, in every kind of epoch. */
#include "fabric.h"

enum { LONGEST = 700000, OFFSET = 24, SHORT_PUTS = 500 };
enum Epoch { FENCE, START, LOCK, LOCK_ALL, EPOCHS };

static char exposed[OFFSET + LONGEST], out[LONGEST], in[LONGEST];
static int next, previous;
static MPI_Win win;

static MPI_Group group_of(int member) {
    MPI_Group all, one;
    MPI_Comm_group(WORLD, &all), MPI_Group_incl(all, 1, &member, &one), MPI_Group_free(&all);
    return one;
}

static void begin(enum Epoch epoch) {
    MPI_Barrier(WORLD);
    if (epoch == FENCE) MPI_Win_fence(0, win);
    if (epoch == START) MPI_Win_post(group_of(previous), 0, win), MPI_Win_start(group_of(next), 0, win);
    if (epoch == LOCK) MPI_Win_lock(MPI_LOCK_EXCLUSIVE, next, 0, win);
    if (epoch == LOCK_ALL) MPI_Win_lock_all(0, win), MPI_Get(in, 1, MPI_BYTE, next, 0, 1, MPI_BYTE, win), MPI_Win_flush(next, win);
}

static void end(enum Epoch epoch) {
    if (epoch == FENCE) MPI_Win_fence(MPI_MODE_NOSUCCEED, win);
    if (epoch == START) MPI_Win_complete(win), MPI_Win_wait(win);
    if (epoch == LOCK) MPI_Win_unlock(next, win), MPI_Barrier(WORLD);
    if (epoch == LOCK_ALL) MPI_Win_unlock_all(win), MPI_Barrier(WORLD);
}

/* MPI_Win_lock_all asks for a lock only at the first access, which must not overtake it. */
static void wait_behind_a_lock(void) {
    if (rank == 0) MPI_Win_lock(MPI_LOCK_EXCLUSIVE, 0, 0, win), exposed[0] = 1;
    MPI_Barrier(WORLD);
    if (rank == 0) {
        for (int turn = 0, flag; turn < 20; turn++) usleep(1000), MPI_Iprobe(1, 0, WORLD, &flag, MPI_STATUS_IGNORE);
        exposed[0] = 2, MPI_Win_unlock(0, win);
    } else {
        MPI_Win_lock_all(0, win);
        for (int get = 0; get < 3; get++) MPI_Get(in + get, 1, MPI_BYTE, 0, 0, 1, MPI_BYTE, win);
        MPI_Win_unlock_all(win);
        CHECK(in[0] == 2 && in[1] == 2 && in[2] == 2);
    }
}

int main(void) {
    int lengths[] = {SHORT_PUTS, 100000, LONGEST}, salt = 0;
    choose_fabric(), start();
    next = (rank + 1) % size, previous = (rank + size - 1) % size;
    MPI_Win_create(exposed, sizeof exposed, 1, MPI_INFO_NULL, WORLD, &win);
    for (enum Epoch epoch = 0; epoch < EPOCHS; epoch++)
        for (int length = 0; length < LENGTH(lengths); length++, salt += size) {
            int bytes = lengths[length], each = bytes == SHORT_PUTS ? 1 : bytes;
            fill(out, bytes, salt + rank), begin(epoch);
            for (int at = 0; at < bytes; at += each) MPI_Put(out + at, each, MPI_BYTE, next, OFFSET + at, each, MPI_BYTE, win);
            end(epoch), check_filled(exposed + OFFSET, bytes, salt + previous);
            begin(epoch), MPI_Get(in, bytes, MPI_BYTE, next, OFFSET, bytes, MPI_BYTE, win);
            end(epoch), check_filled(in, bytes, salt + rank);
        }
    wait_behind_a_lock();
    MPI_Win_free(&win);
    return finish();
}
