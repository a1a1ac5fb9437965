// ranks: 1 3
// settings: TUTTI_COLL_SHARED_AFTER=0
/* The w forms: each rank's block has its own type, and lies at an odd byte, gigabytes from the last. */
#include "forms.h"
#include <mpix.h>
#include <sys/mman.h>

enum { MOST = 3, ITEMS = 5 };
static const MPI_Aint GAP = (5L << 30) + 2;

static void fill(char *block, int owner, int bytes) {
    for (int i = 0; i < bytes; i++) block[i] = 50 * owner + i + 1;
}

static void check_block(const char *block, int owner, int bytes) {
    for (int i = 0; i < bytes; i++) CHECK_EQUAL(block[i], (char)(50 * owner + i + 1));
    CHECK(!block[-1] && !block[bytes]);
}

int main(void) {
    const MPI_Datatype types[MOST] = {MPI_INT16_T, MPI_DOUBLE, MPI_CHAR};
    const MPI_Count counts[MOST] = {ITEMS, ITEMS, ITEMS};
    const MPI_Aint at[MOST] = {1, 1 + 2 * GAP, 1 + GAP};
    const int bytes[MOST] = {2 * ITEMS, 8 * ITEMS, ITEMS};
    start();
    for (Form form = BLOCKING; form < FORMS; form++) {
        int flags = MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, root = form % size;
        char *all = mmap(NULL, 3 * GAP, PROT_READ | PROT_WRITE, flags, -1, 0), own[64], back[64] = {0};
        CHECK(all != MAP_FAILED);
        fill(own, rank, bytes[rank]);
        WITH_PREFIX(MPIX, form, Gatherw, gatherw, own, ITEMS, types[rank], all, counts, at, types, root, WORLD);
        for (int r = 0; rank == root && r < size; r++) check_block(all + at[r], r, bytes[r]);
        WITH_PREFIX(MPIX, form, Scatterw, scatterw, all, counts, at, types, back + 1, ITEMS, types[rank], root, WORLD);
        check_block(back + 1, rank, bytes[rank]);
        for (int r = 0; r < size; r++) memset(all + at[r], 0, bytes[r]);
        WITH_PREFIX(MPIX, form, Allgatherw, allgatherw, own, ITEMS, types[rank], all, counts, at, types, WORLD);
        for (int r = 0; r < size; r++) check_block(all + at[r], r, bytes[r]);
        munmap(all, 3 * GAP);
    }
    return finish();
}
