// suites: windows
/* Derived types in windows, long and many transfers, and the other ways to synchronise. */
#include "../bench.h"
#include <stdlib.h>

static void active(const char *kind, MPI_Win win) {
    MPI_Datatype strided;
    MPI_Group all, other;
    int blocks = vary(1024), big = vary(512 << 10);
    MPI_Type_vector(blocks, 2, 8, MPI_DOUBLE, &strided), MPI_Type_commit(&strided);
    MPI_Win_fence(0, win);
    CASE(16 * blocks, MPI_Put(a, 2 * blocks, MPI_DOUBLE, peer, 0, 1, strided, win);
         MPI_Win_fence(0, win), "put-strided/%s", kind);
    CASE(64 * blocks, MPI_Get(b, 1, strided, peer, 0, 1, strided, win); MPI_Win_fence(0, win), "get-strided/%s", kind);
    CASE(16 * blocks, MPI_Accumulate(a, 2 * blocks, MPI_DOUBLE, peer, 0, 1, strided, MPI_SUM, win);
         MPI_Win_fence(0, win), "accumulate-strided/%s", kind);
    CASE(big, MPI_Put(a, big, MPI_BYTE, peer, 0, big, MPI_BYTE, win); MPI_Win_fence(0, win), "put-512k/%s", kind);
    CASE(8 * WINDOW, for (int i = 0; i < WINDOW; i++) MPI_Put(a + 8 * i, 8, MPI_BYTE, peer, 72 * i, 8, MPI_BYTE, win);
         MPI_Win_fence(0, win), "64-puts/%s", kind);
    CASE(8 * WINDOW, for (int i = 0; i < WINDOW; i++) MPI_Get(b + 8 * i, 8, MPI_BYTE, peer, 72 * i, 8, MPI_BYTE, win);
         MPI_Win_fence(0, win), "64-gets/%s", kind);
    CASE(8 * WINDOW, for (int i = 0; i < WINDOW; i++)
                         MPI_Accumulate(a + 8 * i, 1, MPI_DOUBLE, peer, 72 * i, 1, MPI_DOUBLE, MPI_SUM, win);
         MPI_Win_fence(0, win), "64-accumulates/%s", kind);
    MPI_Win_fence(MPI_MODE_NOSUCCEED, win);
    MPI_Comm_group(WORLD, &all), MPI_Group_incl(all, 1, &peer, &other);
    CASE(64, MPI_Win_post(other, 0, win); MPI_Win_start(other, 0, win);
         MPI_Put(a, 64, MPI_BYTE, peer, 64, 64, MPI_BYTE, win); MPI_Win_complete(win);
         MPI_Win_wait(win), "post-start-complete-wait/%s", kind);
    MPI_Group_free(&all), MPI_Group_free(&other), MPI_Type_free(&strided);
}

static void passive(const char *kind, MPI_Win win) {
    MPI_Request request;
    int n = vary(4096);
    MPI_Win_lock_all(0, win);
    CASE(8, MPI_Compare_and_swap(a, a + 8, b, MPI_LONG, peer, 0, win); MPI_Win_flush(peer, win), "swap/%s", kind);
    CASE(n, MPI_Rget(b, n, MPI_BYTE, peer, 0, n, MPI_BYTE, win, &request);
         MPI_Wait(&request, IGNORE), "rget-4k/%s", kind);
    CASE(n, MPI_Get_accumulate(a, n / 8, MPI_LONG, b, n / 8, MPI_LONG, peer, 0, n / 8, MPI_LONG, MPI_BXOR, win);
         MPI_Win_flush(peer, win), "get-accumulate-4k/%s", kind);
    MPI_Win_unlock_all(win);
}

static void windows(void) {
    char *own = malloc(EXPOSED), *base;
    for (int creates = 0; creates < 2; creates++) {
        const char *kind = creates ? "create" : "allocate";
        MPI_Win win;
        if (creates) MPI_Win_create(exposed = own, EXPOSED, 1, MPI_INFO_NULL, WORLD, &win);
        else MPI_Win_allocate(EXPOSED, 1, MPI_INFO_NULL, WORLD, &exposed, &win);
        active(kind, win), passive(kind, win);
        MPI_Win_free(&win), exposed = NULL;
        CASE(0, if (creates) MPI_Win_create(own, EXPOSED, 1, MPI_INFO_NULL, WORLD, &win);
             else MPI_Win_allocate(EXPOSED, 1, MPI_INFO_NULL, WORLD, &base, &win);
             MPI_Win_free(&win), "make-and-free/%s", kind);
    }
    free(own);
}

GROUP(windows, .name = "windows", .ranks = 2, .brisk = 1)
