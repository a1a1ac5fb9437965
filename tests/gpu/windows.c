// ranks: 1 2
// settings: TUTTI_TRANSPORTS=tcp
#include "layouts.h"

/* A window over each side of a twin, and where each rank's memory starts in it. */
typedef struct {
    MPI_Win win[2];
    MPI_Aint starts[2][2];
} Windows;

static Windows expose(Twin memory, int is_dynamic) {
    Windows both = {0};
    ON_BOTH {
        if (is_dynamic) {
            MPI_Win_create_dynamic(MPI_INFO_NULL, WORLD, both.win + side),
                MPI_Win_attach(both.win[side], IN(memory), ARENA);
            MPI_Allgather(&(MPI_Aint){AT(IN(memory))}, 1, MPI_AINT, both.starts[side], 1, MPI_AINT, WORLD);
        } else {
            MPI_Win_create(IN(memory), ARENA, 1, MPI_INFO_NULL, WORLD, both.win + side);
        }
    }
    return both;
}

static void put_and_get(Windows both, Twin origin, int peer, const Layout *layout) {
    ON_BOTH {
        MPI_Win win = both.win[side];
        MPI_Aint at = both.starts[side][peer] + layout->offset;
        MPI_Win_fence(0, win),
            MPI_Get(IN(origin) + 1, layout->bytes, MPI_PACKED, peer, at, layout->count, layout->type, win);
        MPI_Win_fence(0, win), MPI_Put(DATA(IN(origin), layout), peer, at, layout->count, layout->type, win);
        MPI_Win_fence(MPI_MODE_NOSUCCEED, win);
    }
}

static void update(Windows both, Twin origin, int peer, int count) {
    MPI_Datatype strided = vector(count, 1, 2, MPI_INT);
    MPI_Type_commit(&strided);
    ON_BOTH {
        MPI_Win win = both.win[side];
        MPI_Aint at = both.starts[side][peer];
        int *own = (int *)IN(origin);
        MPI_Win_lock(MPI_LOCK_EXCLUSIVE, peer, 0, win);
        MPI_Accumulate(own, count, MPI_INT, peer, at, count, MPI_INT, MPI_SUM, win);
        MPI_Get_accumulate(own, count, MPI_INT, own + count, count, MPI_INT, peer, at, 1, strided, MPI_MAX, win);
        MPI_Fetch_and_op(own, own + 2 * count, MPI_INT, peer, at, MPI_BXOR, win);
        MPI_Fetch_and_op(own, own + 2 * count + 1, MPI_INT, peer, at, MPI_NO_OP, win), MPI_Win_flush(peer, win);
        MPI_Compare_and_swap(own, own + 2 * count + 1, own + 2 * count + 2, MPI_INT, peer, at, win);
        MPI_Win_unlock(peer, win), MPI_Barrier(WORLD);
    }
}

int main(void) {
    start_gpu(MPI_THREAD_SINGLE), make_layouts();
    /* The kinds of the origin and of the window. */
    Kind pairs[][2] = {{PLAIN, PLAIN}, {HOST, PLAIN}, {PLAIN, HOST}, {POOLED, rank ? HOST : MANAGED}};
    for (int i = 0; i < 2 * LENGTH(pairs); i++) {
        Twin origin = twin(pairs[i / 2][0], ARENA), memory = twin(pairs[i / 2][1], ARENA);
        Windows both = expose(memory, i % 2);
        int peer = (rank + 1) % size;
        EACH_LAYOUT (layout) {
            scramble(origin), scramble(memory), put_and_get(both, origin, peer, layout);
            COMPARE(origin, "getting %s, case %d", layout->name, i);
            COMPARE(memory, "putting %s, case %d", layout->name, i);
        }
        MPI_Barrier(WORLD); /* Updates need no fence, and must not land while the peer still compares. */
        for (int count = 1; count < ARENA / 8; count *= 80) update(both, origin, peer, count);
        COMPARE(origin, "the results of updates, case %d", i);
        COMPARE(memory, "updates, case %d", i);
        ON_BOTH MPI_Win_free(both.win + side);
    }
    return finish();
}
