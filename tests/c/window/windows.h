/* Windows of longs over every kind of memory, which between them take every route. */
#include "check.h"

typedef enum { ALLOCATED, SHARED, OVER_PRIVATE, OVER_MAPPED, DYNAMIC_PRIVATE, DYNAMIC_MAPPED, KINDS } Kind;

typedef struct {
    Kind kind;
    MPI_Win win;
    long *own;
    MPI_Aint *starts;
} Window;

static inline int is_dynamic(Kind kind) { return kind == DYNAMIC_PRIVATE || kind == DYNAMIC_MAPPED; }

/* Whether the job could make this kind. */
static inline int is_possible(Kind kind) {
    MPI_Comm node;
    int neighbours;
    MPI_Comm_split_type(WORLD, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &node);
    MPI_Comm_size(node, &neighbours);
    MPI_Comm_free(&node);
    return kind != SHARED || neighbours == size;
}

#define FOR_EACH_KIND(kind) \
    for (Kind kind = 0; kind < KINDS; kind++) \
        if (is_possible(kind))

/* It holds `count` zeros on every rank. */
static inline Window open_window(Kind kind, long count) {
    Window window = {kind, MPI_WIN_NULL, NULL, calloc(size, sizeof(MPI_Aint))};
    MPI_Aint bytes = count * sizeof(long), start = 0;
    if (kind == OVER_PRIVATE || kind == DYNAMIC_PRIVATE) window.own = malloc(bytes);
    if (kind == OVER_MAPPED || kind == DYNAMIC_MAPPED) MPI_Alloc_mem(bytes, MPI_INFO_NULL, &window.own);
    if (kind == ALLOCATED) {
        MPI_Win_allocate(bytes, sizeof(long), MPI_INFO_NULL, WORLD, &window.own, &window.win);
    } else if (kind == SHARED) {
        MPI_Win_allocate_shared(bytes, sizeof(long), MPI_INFO_NULL, WORLD, &window.own, &window.win);
    } else if (is_dynamic(kind)) {
        MPI_Win_create_dynamic(MPI_INFO_NULL, WORLD, &window.win);
        MPI_Win_attach(window.win, window.own, bytes);
        MPI_Get_address(window.own, &start);
    } else {
        MPI_Win_create(window.own, bytes, sizeof(long), MPI_INFO_NULL, WORLD, &window.win);
    }
    memset(window.own, 0, bytes);
    MPI_Allgather(&start, 1, MPI_AINT, window.starts, 1, MPI_AINT, WORLD);
    return window;
}

/* The displacement of a rank's long number `index`. */
static inline MPI_Aint at(Window window, int target, long index) {
    return is_dynamic(window.kind) ? window.starts[target] + index * (MPI_Aint)sizeof(long) : index;
}

static inline void close_window(Window window) {
    CHECK_EQUAL(MPI_Win_free(&window.win), MPI_SUCCESS);
    CHECK(window.win == MPI_WIN_NULL);
    if (window.kind == OVER_PRIVATE || window.kind == DYNAMIC_PRIVATE) free(window.own);
    if (window.kind == OVER_MAPPED || window.kind == DYNAMIC_MAPPED) MPI_Free_mem(window.own);
    free(window.starts);
}
