/* Layouts of data, each as an MPI datatype and as the plain loop that a user would write to pack it. */
#ifndef LAYOUTS_H
#define LAYOUTS_H

#include "../bench.h"
#include <string.h>

typedef void Loop(const void *restrict from, void *restrict to);

/* The loop may be used until the next layout is made. */
typedef struct {
    const char *name;
    int count;
    MPI_Datatype type;
    Loop *loop;
} Layout;

typedef Layout MakeLayout(void);

/* Each ends with a null pointer. */
extern MakeLayout *const basic_layouts[], *const application_layouts[];

/* For commit-send-free: the blocks of the ragged layout, which counts in doubles. */
typedef struct {
    int count, lengths[12000], offsets[12000];
} Blocks;
const Blocks *ragged_blocks(void);

/* `type` with another extent; frees `type`. */
static inline MPI_Datatype spaced(MPI_Datatype type, MPI_Aint extent) {
    MPI_Datatype resized;
    MPI_Type_create_resized(type, 0, extent, &resized), MPI_Type_free(&type);
    return resized;
}

/* Times the layout's loop, and then MPI on it; frees the type. */
static inline void time_layout(Layout layout) {
    MPI_Aint low, extent;
    MPI_Datatype whole, type = layout.type;
    int count = layout.count, room, at;
    MPI_Type_commit(&type), MPI_Pack_size(count, type, WORLD, &room);
    MPI_Type_contiguous(count, type, &whole), MPI_Type_get_true_extent(whole, &low, &extent), MPI_Type_free(&whole);
    CASE(low + extent, layout.loop(a, b), "loop/%s", layout.name);
    CASE(low + extent, at = 0; MPI_Pack(a, count, type, b, room, &at, WORLD), "pack/%s", layout.name);
    layout.loop(a, b + ARENA / 2);
    check(!memcmp(b, b + ARENA / 2, at), "the loop and MPI_Pack give the same bytes");
    CASE(low + extent, at = 0; MPI_Unpack(b, room, &at, a, count, type, WORLD), "unpack/%s", layout.name);
    CASE(low + extent, bounce(count, type), "send/%s", layout.name);
    MPI_Type_free(&type);
}

#endif
