/* The short paths, whose instructions check.py counts on rank 0.
 *
 * Rank 1 goes first, so rank 0 finds what it needs and does not spin. Each path runs many times, and the least count
 * stands, which leaves out the first call's set-up and any turn in which rank 1 was late or asleep.
 */
#include <mpi.h>
#include <stdatomic.h>
#include <unistd.h>
#include <valgrind/callgrind.h>

#define WORLD MPI_COMM_WORLD
enum { WARMING = 100, TURNS = 40, WINDOW = 8 };

static int rank, peer, turn;
static atomic_int *begun; /* the last turn that the ranks have begun: rank 0 says the odd ones */

static void await(int awaited) {
    while (*begun < awaited) usleep(50);
}

static void let_rank_1_go_first(void) {
    turn += 2;
    if (rank == 0) *begun = turn - 1, await(turn), usleep(200);
    else await(turn - 1), *begun = turn;
}

#define PATH(name, ...) \
    for (int i = -WARMING; i < TURNS; i++) { \
        if (i >= 0) let_rank_1_go_first(); \
        CALLGRIND_ZERO_STATS; \
        { __VA_ARGS__; } \
        if (i >= 0) CALLGRIND_DUMP_STATS_AT(name); \
    }

int main(void) {
    double in[32] = {0}, out[32];
    char *memory;
    MPI_Request requests[2 * WINDOW];
    MPI_Datatype pairs;
    MPI_Win turns, win;
    MPI_Init(NULL, NULL);
    MPI_Comm_rank(WORLD, &rank), peer = 1 - rank;
    MPI_Win_allocate_shared(sizeof *begun, 1, MPI_INFO_NULL, WORLD, &begun, &turns);
    MPI_Win_shared_query(turns, 0, &(MPI_Aint){0}, &(int){0}, &begun);
    if (rank == 0) *begun = 0;
    MPI_Win_allocate(64, 1, MPI_INFO_NULL, WORLD, &memory, &win), MPI_Win_lock_all(0, win);
    MPI_Type_vector(4, 2, 5, MPI_DOUBLE, &pairs), MPI_Type_commit(&pairs);

    PATH("send+recv", MPI_Send(in, 1, MPI_DOUBLE, peer, 0, WORLD);
         MPI_Recv(out, 1, MPI_DOUBLE, peer, 0, WORLD, MPI_STATUS_IGNORE));
    PATH("8-irecv+8-isend+waitall",
         for (int j = 0; j < WINDOW; j++) MPI_Irecv(out + j, 1, MPI_DOUBLE, peer, j, WORLD, requests + j);
         for (int j = 0; j < WINDOW; j++) MPI_Isend(in + j, 1, MPI_DOUBLE, peer, j, WORLD, requests + WINDOW + j);
         MPI_Waitall(2 * WINDOW, requests, MPI_STATUSES_IGNORE));
    PATH("barrier", MPI_Barrier(WORLD));
    PATH("allreduce", MPI_Allreduce(in, out, 1, MPI_DOUBLE, MPI_SUM, WORLD));
    PATH("put+flush", MPI_Put(in, 1, MPI_DOUBLE, peer, 0, 1, MPI_DOUBLE, win); MPI_Win_flush(peer, win));
    PATH("pack-vector", MPI_Pack(in, 1, pairs, out, sizeof out, &(int){0}, WORLD));

    MPI_Type_free(&pairs), MPI_Win_unlock_all(win), MPI_Win_free(&win), MPI_Win_free(&turns);
    return MPI_Finalize();
}
