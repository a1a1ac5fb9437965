/* An object of any length in two allocations, with a data interface that can be told how to move it, or to fail. */
#include "check.h"
#include <mpix.h>

typedef enum { BY_DATATYPE, BY_REGIONS, BY_PIECES, WAYS } Way;
typedef enum { NOWHERE, IN_HEADER, IN_PREPARE, IN_DATATYPE, IN_PACK, IN_UNPACK, IN_FINISH } Fault;

typedef struct {
    Way way;
    Fault fault;
    long length, salt;
    unsigned char *half[2];
    int prepared, finished;
} Blob;

static const long LENGTHS[] = {0, 1, 100, 8000, 8200, 65536, 65537, 300001};
static int destroyed;

static unsigned char *byte_at(const Blob *blob, long at) {
    return at < blob->length / 2 ? blob->half[0] + at : blob->half[1] + at - blob->length / 2;
}

static void release(Blob *blob) { free(blob->half[0]), free(blob->half[1]), blob->half[0] = blob->half[1] = NULL; }

static void reshape(Blob *blob, long length) {
    release(blob);
    blob->length = length, blob->half[0] = calloc(length / 2 + 1, 1), blob->half[1] = calloc(length / 2 + 1, 1);
}

static inline Blob filled(Way way, long length, long salt) {
    Blob blob = {.way = way, .salt = salt};
    reshape(&blob, length);
    for (long at = 0; at < length; at++) *byte_at(&blob, at) = (at + salt) % 251;
    return blob;
}

static inline void verify(Blob *blob, long length, long salt) {
    CHECK_EQUAL(blob->length, length);
    CHECK_EQUAL(blob->salt, salt);
    for (long at = 0; at < length; at++) CHECK_EQUAL(*byte_at(blob, at), (at + salt) % 251);
    release(blob);
}

static int outcome(const Blob *blob, Fault here) { return blob->fault == here ? MPI_ERR_IO : MPI_SUCCESS; }

static int on_header(void *context, const void *object, void *header, MPI_Count *bytes) {
    *(long *)header = ((const Blob *)object)->salt, *bytes = sizeof(long);
    return outcome(object, IN_HEADER);
}

static int on_prepare(void *context, void *object, const void *header, MPI_Count header_bytes, MPI_Count bytes) {
    Blob *blob = object;
    CHECK(context == &destroyed && (uintptr_t)header % 16 == 0);
    blob->salt = header_bytes ? *(const long *)header : 0, blob->prepared++;
    reshape(blob, bytes);
    return outcome(blob, IN_PREPARE);
}

static int on_datatype(void *context, void *object, void **buffer, MPI_Count *count, MPI_Datatype *type, int *temporary) {
    Blob *blob = object;
    if (blob->fault == IN_DATATYPE) return MPI_ERR_IO;
    if (blob->way != BY_DATATYPE) return MPIX_DECLINE;
    int lengths[] = {blob->length / 2, blob->length - blob->length / 2};
    MPI_Aint places[2];
    MPI_Get_address(blob->half[0], places), MPI_Get_address(blob->half[1], places + 1);
    *buffer = MPI_BOTTOM, *count = 1, *temporary = 1;
    return MPI_Type_create_hindexed(2, lengths, places, MPI_BYTE, type);
}

/* More regions than there is room for at first. */
static int on_regions(void *context, void *object, MPIX_Iov regions[], MPI_Count room, MPI_Count *count) {
    Blob *blob = object;
    if (blob->way != BY_REGIONS) return MPIX_DECLINE;
    *count = 40;
    for (long i = 0; i < 40 && room >= 40; i++) {
        long start = blob->length * i / 40, end = blob->length * (i + 1) / 40;
        regions[i] = (MPIX_Iov){byte_at(blob, start), end - start};
    }
    return MPI_SUCCESS;
}

static int on_size(void *context, const void *object, MPI_Count *bytes) {
    *bytes = ((const Blob *)object)->length;
    return MPI_SUCCESS;
}

/* It fails only on the last piece, so that the receiver is under way by then. */
static int on_pack(void *context, const void *object, MPI_Count offset, void *piece, MPI_Count bytes) {
    for (long at = 0; at < bytes; at++) ((unsigned char *)piece)[at] = *byte_at(object, offset + at);
    return offset + bytes == ((const Blob *)object)->length ? outcome(object, IN_PACK) : MPI_SUCCESS;
}

static int on_unpack(void *context, void *object, MPI_Count offset, const void *piece, MPI_Count bytes) {
    for (long at = 0; at < bytes; at++) *byte_at(object, offset + at) = ((const unsigned char *)piece)[at];
    return outcome(object, IN_UNPACK);
}

static int on_finish(void *context, void *object) {
    ((Blob *)object)->finished++;
    return outcome(object, IN_FINISH);
}

static void on_destroy(void *context) { ++*(int *)context; }

static MPIX_Interface blob_interface(void) {
    MPIX_Interface_callbacks callbacks = {on_header, on_prepare, on_datatype, on_regions, on_size,
                                          on_pack,   on_unpack,  on_finish,   on_destroy};
    MPIX_Interface interface;
    MPIX_Interface_create(&callbacks, &destroyed, &interface);
    return interface;
}
