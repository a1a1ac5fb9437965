/* Datatypes that between them have every shape of the normal form, and every width of word. */
#include "gpu.h"

/* A layout at ORIGIN fits in ARENA bytes. */
enum { ARENA = 5 << 20, ORIGIN = 1 << 18 };

typedef struct {
    const char *name;
    int count;
    MPI_Datatype type;
    int offset, bytes;
} Layout;

static Layout layouts[40];
static int layout_count;

static inline void add(const char *name, int count, MPI_Datatype type, int shift) {
    int bytes;
    MPI_Type_commit(&type), MPI_Type_size(type, &bytes);
    layouts[layout_count++] = (Layout){name, count, type, ORIGIN + shift, count * bytes};
}

static inline MPI_Datatype vector(int count, int length, int stride, MPI_Datatype inner) {
    MPI_Type_vector(count, length, stride, inner, &inner);
    return inner;
}

static inline MPI_Datatype resized(MPI_Datatype inner, MPI_Aint extent) {
    MPI_Type_create_resized(inner, 0, extent, &inner);
    return inner;
}

/* Blocks in a shuffled order; of one length, or ragged. */
static inline MPI_Datatype indexed(int count, int is_ragged, MPI_Datatype inner) {
    int lengths[count], places[count];
    for (int i = 0; i < count; i++) lengths[i] = is_ragged ? 1 + i * i % 7 : 3, places[i] = i * 37 % count * 9 + i % 2;
    MPI_Type_indexed(count, lengths, places, inner, &inner);
    return inner;
}

static inline void make_layouts(void) {
    MPI_Datatype type;
    add("one byte", 1, MPI_BYTE, 3), add("three bytes", 3, MPI_BYTE, 1), add("a double", 1, MPI_DOUBLE, 0);
    add("short and odd", 8191, MPI_BYTE, 5), add("medium", 8193, MPI_BYTE, 0), add("eager", 25000, MPI_INT, 4);
    add("long and odd", 3300001, MPI_BYTE, 7), add("up to the end", 1001, MPI_BYTE, ARENA - ORIGIN - 1001);
    add("few rows", 1, vector(30, 3, 50, MPI_DOUBLE), 8), add("tile", 1, vector(512, 512, 1024, MPI_DOUBLE), 0);
    add("halo", 1, vector(4000, 2, 130, MPI_DOUBLE), 16), add("bytes", 3, vector(7001, 3, 5, MPI_CHAR), 1);
    add("shorts", 2, vector(5000, 1, 3, MPI_SHORT), 2), add("backwards", 1, vector(3000, 2, -5, MPI_INT), 0);
    add("rows of 3000", 700, resized(vector(1, 3000, 1, MPI_BYTE), 4000), 0);
    add("negative extent", 2000, resized(MPI_DOUBLE, -24), 0), add("pairs", 9000, MPI_DOUBLE_INT, 0);
    add("transpose", 300, resized(vector(300, 1, 300, MPI_DOUBLE), 8), 0);
    add("gather", 2, indexed(2000, 0, MPI_FLOAT), 0), add("ragged", 3, indexed(3000, 1, MPI_DOUBLE), 0);
    add("short ragged", 1, indexed(11, 1, MPI_CHAR), 0), add("nested", 2, indexed(500, 1, vector(3, 1, 2, MPI_INT)), 0);
    MPI_Datatype members[] = {MPI_CHAR, vector(40, 2, 3, MPI_SHORT), MPI_DOUBLE, indexed(50, 1, MPI_INT)};
    MPI_Type_create_struct(4, (int[]){3, 2, 1, 1}, (MPI_Aint[]){601, 0, -16, 1000}, members, &type);
    add("struct", 150, type, 0);
    MPI_Type_create_subarray(3, (int[]){60, 70, 80}, (int[]){50, 31, 42}, (int[]){3, 5, 8}, MPI_ORDER_C, MPI_DOUBLE,
                             &type);
    add("subarray", 1, type, 0);
    int cyclic[] = {MPI_DISTRIBUTE_CYCLIC, MPI_DISTRIBUTE_CYCLIC};
    MPI_Type_create_darray(6, 4, 2, (int[]){501, 403}, cyclic, (int[]){16, 8}, (int[]){2, 3}, MPI_ORDER_FORTRAN,
                           MPI_FLOAT, &type);
    add("darray", 1, type, 0);
}

#define EACH_LAYOUT(it) for (const Layout *it = layouts; it < layouts + layout_count; it++)
/* The three arguments of a buffer. */
#define DATA(memory, layout) (memory) + (layout)->offset, (layout)->count, (layout)->type
