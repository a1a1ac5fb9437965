/* Tutti's extensions to MPI, for either ABI. */
#ifndef MPIX_H
#define MPIX_H

#include <mpi.h>
#include <mpix_coll.h>

#ifdef __cplusplus
extern "C" {
#endif

/* MPIX_Type_iov lists the contiguous regions of a datatype, and MPIX_Type_iov_len counts those that fit in a number
 * of bytes. The MPICH ABI has this type in mpi.h. */
#ifdef MPI_ABI_VERSION
typedef struct MPIX_Iov {
    void *iov_base;
    MPI_Aint iov_len;
} MPIX_Iov;
#endif

/* MPIX_Pack_range and MPIX_Unpack_range move up to `bytes` of the packed form of (buf, count, type), from any byte
 * `offset`, and put the number moved in *done. They keep no state, so ranges may come in any order and from several
 * threads. With MPIX_SPLIT_ELEMENTS a range ends at the edge of a basic element. */
enum { MPIX_SPLIT_BYTES = 0, MPIX_SPLIT_ELEMENTS = 1 };

/* A data interface lets MPIX_Send_object, MPIX_Recv_object, MPIX_Bcast_object and their nonblocking forms move objects
 * of the user's own kind. An object travels as one message: a short header, and a content whose length the receiver
 * need not know. Each callback gets the context given to MPIX_Interface_create, and returns MPI_SUCCESS or an error code.
 * Any may be NULL. They run inside MPI calls, on any thread that makes one, and must not communicate or wait. */
typedef int MPIX_Interface;
#define MPIX_INTERFACE_NULL 0
enum { MPIX_MAX_HEADER = 1024, MPIX_DECLINE = -1 };

typedef struct MPIX_Interface_callbacks {
    /* Sender: writes at most MPIX_MAX_HEADER bytes. On both sides the header is aligned to 16. */
    int (*header)(void *context, const void *object, void *header, MPI_Count *header_bytes);
    /* Receiver, at the match: allocates or reshapes the object for a content of `bytes`. */
    int (*prepare)(void *context, void *object, const void *header, MPI_Count header_bytes, MPI_Count bytes);

    /* Both sides are then asked where the content lies. Each may return MPIX_DECLINE, and the next is asked.
     * First as a datatype, which need not be committed. If *temporary is set, the library frees it. */
    int (*datatype)(void *context, void *object, void **buffer, MPI_Count *count, MPI_Datatype *type, int *temporary);
    /* Then as a list. Set *count to its length; if that is over `room`, the call is made again with enough. */
    int (*regions)(void *context, void *object, MPIX_Iov regions[], MPI_Count room, MPI_Count *count);
    /* Or else the sender gives its length, and it is packed and unpacked in pieces that may start at any byte. */
    int (*size)(void *context, const void *object, MPI_Count *bytes);
    int (*pack)(void *context, const void *object, MPI_Count offset, void *piece, MPI_Count bytes);
    int (*unpack)(void *context, void *object, MPI_Count offset, const void *piece, MPI_Count bytes);

    /* Receiver: all of the content is there. */
    int (*finish)(void *context, void *object);
    /* Runs once, when the interface has been freed and its last transfer is over. */
    void (*destroy)(void *context);
} MPIX_Interface_callbacks;

/* MPIX_Query_cuda_support returns whether buffers may lie in CUDA memory. MPIX_GPU_query_support says it for one of these. */
#define MPIX_GPU_SUPPORT_CUDA 0
#define MPIX_GPU_SUPPORT_ZE 1
#define MPIX_GPU_SUPPORT_HIP 2

/* MPIX_Gatherw, MPIX_Scatterw and MPIX_Allgatherw take a datatype for each peer, and displacements in bytes.
 *
 * MPIX_Coll_register adds a collective algorithm, as mpix_coll.h describes. MPIX_Coll_get_algorithm gives the names of
 * registered algorithm number `index` and of its collective, each in MPI_MAX_OBJECT_NAME bytes; *flag is 0 past the last.
 *
 * MPIX_Psendv_init and MPIX_Precvv_init take partitions of counts[i] elements, back to back. In the w forms each
 * partition also has its own datatype and displacement in bytes. All partitioned forms match each other. */
@FUNCTIONS@

#ifdef __cplusplus
}
#endif
#endif
