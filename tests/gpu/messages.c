// settings: TUTTI_TRANSPORTS=tcp
// settings: TUTTI_GPU_IPC=false
#include "layouts.h"

static void pass(int from, const Layout *sent, const Layout *received, Twin data, const char *what) {
    scramble(data);
    ON_BOTH {
        if (rank == from) MPI_Send(DATA(IN(data), sent), !from, 0, WORLD);
        else MPI_Recv(DATA(IN(data), received), from, 0, WORLD, MPI_STATUS_IGNORE);
    }
    COMPARE(data, "%s into %s, %s, from rank %d", sent->name, received->name, what, from);
}

/* Each layout goes into itself and into bytes; and bytes go into a longer one, which they fill in part. */
static void every_layout(Twin data, const char *what) {
    EACH_LAYOUT (layout) {
        Layout bytes = {"bytes", layout->bytes, MPI_PACKED, 16, layout->bytes};
        int from = (layout - layouts) % 2;
        pass(from, layout, layout, data, what), pass(!from, layout, &bytes, data, what);
        if (layout->bytes < 100000) continue;
        EACH_LAYOUT (other)
            if (other > layout && other->bytes > layout->bytes) {
                pass(from, &bytes, other, data, what);
                break;
            }
    }
}

int main(void) {
    start_gpu(MPI_THREAD_SINGLE), make_layouts();
    Twin arenas[KINDS];
    for (Kind kind = HOST; kind < KINDS; kind++) arenas[kind] = twin(kind, ARENA);
    Kind pairs[][2] = {{PLAIN, PLAIN},   {PLAIN, HOST},     {HOST, PLAIN},      {PLAIN, POOLED},
                       {VIRTUAL, PLAIN}, {POOLED, VIRTUAL}, {MANAGED, MANAGED}, {PINNED, MANAGED}};
    for (int i = 0; i < LENGTH(pairs); i++) {
        char what[32];
        sprintf(what, "kinds %d and %d", pairs[i][0], pairs[i][1]);
        every_layout(arenas[pairs[i][rank]], what);
    }
    return finish();
}
