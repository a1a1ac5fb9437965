// ranks: singleton
#include "gpu.h"

enum { COUNT = 3001, BYTES = 32 * COUNT + 64 };

/* The bytes of each of its floating-point numbers, or 0. */
static const struct {
    MPI_Datatype type;
    int real;
} ELEMENTS[] = {
    {MPI_INT8_T},
    {MPI_UINT8_T},
    {MPI_INT16_T},
    {MPI_UINT16_T},
    {MPI_INT32_T},
    {MPI_UINT32_T},
    {MPI_INT64_T},
    {MPI_UINT64_T},
    {MPI_INTEGER16},
    {MPI_BYTE},
    {MPI_C_BOOL},
    {MPI_LOGICAL},
    {MPIX_C_FLOAT16, 2},
    {MPIX_BFLOAT16, 2},
    {MPI_FLOAT, 4},
    {MPI_DOUBLE, 8},
    {MPI_REAL16, 16},
    {MPI_COMPLEX4, 2},
    {MPI_C_FLOAT_COMPLEX, 4},
    {MPI_C_DOUBLE_COMPLEX, 8},
    {MPI_FLOAT_INT, 4},
    {MPI_DOUBLE_INT, 8},
    {MPI_LONG_INT},
    {MPI_SHORT_INT},
    {MPI_2INT},
    {MPI_2REAL, 4},
    {MPI_2DOUBLE_PRECISION, 8},
};

/* Random bits, with many zeros and ties. Exponents stay moderate, since NaNs may differ in their bits. */
static void fill(Twin both, int shift, int real, int extent, const char *ties) {
    scramble(both);
    char *data = both.host + shift;
    for (int at = real - 1; real && at < COUNT * extent; at += real) data[at] = (data[at] & 0x83) | 0x3c;
    for (int i = 0; i < COUNT; i++) {
        if (random_bits() % 5 == 0) memset(data + i * extent, 0, extent);
        if (ties && i % 4 == 0) memcpy(data + i * extent, ties + shift + i * extent, (extent + 1) / 2);
    }
    copy(both.memory, both.host, both.bytes);
}

static void subtract(void *in, void *inout, int *count, MPI_Datatype *type) {
    for (int i = 0; i < *count; i++) ((unsigned *)inout)[i] -= ((unsigned *)in)[i];
}

int main(void) {
    start_gpu(MPI_THREAD_SINGLE), return_errors();
    MPI_Op operations[] = {MPI_SUM,  MPI_PROD, MPI_MIN, MPI_MAX,  MPI_LAND,   MPI_LOR,
                           MPI_LXOR, MPI_BAND, MPI_BOR, MPI_BXOR, MPI_MINLOC, MPI_MAXLOC};
    Twin in = twin(PLAIN, BYTES), inout = twin(PLAIN, BYTES), host = twin(HOST, BYTES);
    int defined = 0;
    for (int e = 0; e < LENGTH(ELEMENTS); e++) {
        MPI_Datatype type = ELEMENTS[e].type, strided;
        MPI_Aint lower, extent;
        MPI_Type_get_extent(type, &lower, &extent), MPI_Type_vector(COUNT / 3, 2, 3, type, &strided);
        MPI_Type_commit(&strided);
        for (int o = 0; o < LENGTH(operations); o++) {
            if (MPI_Reduce_local(in.host, inout.host, 1, type, operations[o])) continue;
            defined++;
            /* Aligned, misaligned, strided, and with either operand on the host. */
            for (int way = 0; way < 5; way++) {
                Twin left = way == 3 ? host : in, right = way == 4 ? host : inout;
                int shift = way == 1, count = way == 2 ? 1 : COUNT;
                fill(left, shift, ELEMENTS[e].real, extent, NULL),
                    fill(right, shift, ELEMENTS[e].real, extent, left.host);
                ON_BOTH CHECK(!MPI_Reduce_local(IN(left) + shift, IN(right) + shift, count, way == 2 ? strided : type,
                                                operations[o]));
                COMPARE(right, "type %d, operation %d, way %d", e, o, way);
            }
        }
    }
    CHECK(defined >= 139);
    MPI_Op own;
    MPI_Op_create(subtract, 0, &own), scramble(in), scramble(inout);
    ON_BOTH MPI_Reduce_local(IN(in), IN(inout), COUNT, MPI_UNSIGNED, own);
    COMPARE(inout, "a user's operation");
    return finish();
}
