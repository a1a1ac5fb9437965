// memcheck: never
// settings: TUTTI_TRANSPORTS=tcp
/* A call that needs more memory than there is fails with a cure, and the job goes on. */
#include "limits.h"

enum { MANY = 16 << 20, BLOCKS = 1 << 20 };

static int *nothing, *spread;
static MPI_Datatype *integers, gapped;

static void never_called(void *in, void *inout, int *count, MPI_Datatype *type) { FAIL("the operation ran"); }

static void datatypes(void) {
    MPI_Datatype type;
    MPI_Op op;
    CHECK_NO_MEMORY(MPI_Type_indexed(MANY, nothing, nothing, MPI_INT, &type));
    CHECK_NO_MEMORY(MPI_Type_create_hindexed_block_c(MANY, 1, (MPI_Count *)nothing, MPI_INT, &type));
    CHECK_NO_MEMORY(MPI_Type_create_struct(BLOCKS, nothing, (MPI_Aint *)nothing, integers, &type));
    CHECK_NO_MEMORY(MPI_Type_create_subarray(MANY, nothing, nothing, nothing, MPI_ORDER_C, MPI_INT, &type));
    CHECK_CLASS(MPI_Type_indexed(BLOCKS, spread, spread, gapped, &type), MPI_SUCCESS);
    CHECK_NO_MEMORY(MPI_Type_commit(&type));
    MPI_Type_free(&type);

    /* The operation must be shown two elements, each as wide as the datatype says. */
    MPI_Type_vector(2, 1, MANY, MPI_INT, &type), MPI_Type_commit(&type);
    MPI_Op_create(never_called, 1, &op);
    CHECK_NO_MEMORY(MPI_Allreduce(MPI_IN_PLACE, nothing, 1, type, op, WORLD));
    MPI_Type_free(&type), MPI_Op_free(&op);
}

static void messages(void) {
    MPI_Request request;
    void *memory;
    MPI_Buffer_attach(MPI_BUFFER_AUTOMATIC, 0);
    CHECK_NO_MEMORY(MPI_Bsend(nothing, MANY, MPI_INT, rank, 0, WORLD));
    CHECK_NO_MEMORY(MPI_Sendrecv_replace(nothing, MANY, MPI_INT, rank, 0, rank, 0, WORLD, MPI_STATUS_IGNORE));
    CHECK_NO_MEMORY(MPI_Psend_init(nothing, INT32_MAX, 0, MPI_INT, rank, 0, WORLD, MPI_INFO_NULL, &request));
    CHECK_NO_MEMORY(MPI_Precv_init(nothing, INT32_MAX, 0, MPI_INT, rank, 0, WORLD, MPI_INFO_NULL, &request));
    CHECK_NO_MEMORY(MPI_Alloc_mem(256 * MIB, MPI_INFO_NULL, &memory));
    CHECK_REFUSAL(MPI_Alloc_mem(INTPTR_MAX, MPI_INFO_NULL, &memory), MPI_ERR_NO_MEM, "ask for less");
}

static void communicators(void) {
    MPI_Group world, group;
    MPI_Comm comm;
    MPI_Comm_group(WORLD, &world);
    CHECK_NO_MEMORY(MPI_Group_incl(world, MANY, nothing, &group));
    CHECK_NO_MEMORY(MPI_Group_translate_ranks(world, MANY, nothing, world, nothing));
    CHECK_NO_MEMORY(MPI_Dims_create(1, MANY, nothing));
    CHECK_NO_MEMORY(MPI_Graph_create(WORLD, 1, (int[]){MANY}, nothing, 0, &comm));
    CHECK_NO_MEMORY(
        MPI_Dist_graph_create(WORLD, 1, nothing, (int[]){MANY}, nothing, MPI_UNWEIGHTED, MPI_INFO_NULL, 0, &comm));
    MPI_Group_free(&world);
}

static void windows(void) {
    MPI_Win window;
    MPI_Comm node;
    void *memory;
    int neighbours;
    CHECK_CLASS(MPI_Win_allocate(rank ? 8 : 256 * MIB, 1, MPI_INFO_NULL, WORLD, &memory, &window),
                rank ? MPI_ERR_WIN : MPI_ERR_NO_MEM);

    /* Rank 0 has room for its own part, but rank 1 cannot map that. */
    MPI_Comm_split_type(WORLD, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &node);
    MPI_Comm_size(node, &neighbours), MPI_Comm_free(&node);
    if (rank == 0) leave_memory(512 * MIB);
    if (neighbours > 1)
        CHECK_CLASS(MPI_Win_allocate(rank ? 8 : 256 * MIB, 1, MPI_INFO_NULL, WORLD, &memory, &window),
                    rank ? MPI_ERR_NO_MEM : MPI_ERR_WIN);
    leave_memory(32 * MIB);
}

static void files(void) {
    MPI_File file;
    MPI_Info hints;
    MPI_Datatype ends;
    MPI_Info_create(&hints);
    MPI_Info_set(hints, "cb_buffer_size", "1000000000"), MPI_Info_set(hints, "romio_cb_write", "enable");
    MPI_File_open(WORLD, "file", MPI_MODE_CREATE | MPI_MODE_RDWR, hints, &file);
    MPI_Type_vector(2, 1, 4 * MANY, MPI_INT, &ends), MPI_Type_commit(&ends);
    MPI_File_set_view(file, 4 * rank, MPI_INT, ends, "native", MPI_INFO_NULL);
    CHECK_REFUSAL(MPI_File_write_all(file, nothing, 2, MPI_INT, MPI_STATUS_IGNORE), MPI_ERR_NO_MEM, "cb_buffer_size");
    MPI_File_close(&file), MPI_Info_free(&hints), MPI_Type_free(&ends);
}

int main(void) {
    start(), return_errors();
    nothing = zeros(MANY * sizeof(MPI_Count)), spread = zeros(BLOCKS * sizeof *spread);
    integers = zeros(BLOCKS * sizeof *integers);
    for (int block = 0; block < BLOCKS; block++) integers[block] = MPI_INT, spread[block] = 1 + block % 2;
    MPI_Type_vector(2, 1, 3, MPI_INT, &gapped);
    check_still_works();
    leave_memory(32 * MIB);
    datatypes(), messages(), communicators(), files(), windows();
    check_still_works();
    return finish();
}
