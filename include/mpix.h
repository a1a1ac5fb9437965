/* Generated from crates/table/api by `cargo xtask generate`. Do not edit. */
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

int MPIX_Type_iov(MPI_Datatype datatype, MPI_Count iov_offset, MPIX_Iov *iov, MPI_Count max_iov_len, MPI_Count *actual_iov_len);
int MPIX_Type_iov_len(MPI_Datatype datatype, MPI_Count max_iov_bytes, MPI_Count *iov_len, MPI_Count *actual_iov_bytes);
int MPIX_Pack_range(const void *buf, MPI_Count count, MPI_Datatype type, MPI_Count offset, void *packed, MPI_Count bytes, int split, MPI_Count *done);
int MPIX_Unpack_range(void *buf, MPI_Count count, MPI_Datatype type, MPI_Count offset, const void *packed, MPI_Count bytes, int split, MPI_Count *done);
int MPIX_Gatherw(const void *sendbuf, MPI_Count sendcount, MPI_Datatype sendtype, void *recvbuf, const MPI_Count recvcounts[], const MPI_Aint displs[], const MPI_Datatype recvtypes[], int root, MPI_Comm comm);
int MPIX_Igatherw(const void *sendbuf, MPI_Count sendcount, MPI_Datatype sendtype, void *recvbuf, const MPI_Count recvcounts[], const MPI_Aint displs[], const MPI_Datatype recvtypes[], int root, MPI_Comm comm, MPI_Request *request);
int MPIX_Gatherw_init(const void *sendbuf, MPI_Count sendcount, MPI_Datatype sendtype, void *recvbuf, const MPI_Count recvcounts[], const MPI_Aint displs[], const MPI_Datatype recvtypes[], int root, MPI_Comm comm, MPI_Info info, MPI_Request *request);
int MPIX_Scatterw(const void *sendbuf, const MPI_Count sendcounts[], const MPI_Aint displs[], const MPI_Datatype sendtypes[], void *recvbuf, MPI_Count recvcount, MPI_Datatype recvtype, int root, MPI_Comm comm);
int MPIX_Iscatterw(const void *sendbuf, const MPI_Count sendcounts[], const MPI_Aint displs[], const MPI_Datatype sendtypes[], void *recvbuf, MPI_Count recvcount, MPI_Datatype recvtype, int root, MPI_Comm comm, MPI_Request *request);
int MPIX_Scatterw_init(const void *sendbuf, const MPI_Count sendcounts[], const MPI_Aint displs[], const MPI_Datatype sendtypes[], void *recvbuf, MPI_Count recvcount, MPI_Datatype recvtype, int root, MPI_Comm comm, MPI_Info info, MPI_Request *request);
int MPIX_Allgatherw(const void *sendbuf, MPI_Count sendcount, MPI_Datatype sendtype, void *recvbuf, const MPI_Count recvcounts[], const MPI_Aint displs[], const MPI_Datatype recvtypes[], MPI_Comm comm);
int MPIX_Iallgatherw(const void *sendbuf, MPI_Count sendcount, MPI_Datatype sendtype, void *recvbuf, const MPI_Count recvcounts[], const MPI_Aint displs[], const MPI_Datatype recvtypes[], MPI_Comm comm, MPI_Request *request);
int MPIX_Allgatherw_init(const void *sendbuf, MPI_Count sendcount, MPI_Datatype sendtype, void *recvbuf, const MPI_Count recvcounts[], const MPI_Aint displs[], const MPI_Datatype recvtypes[], MPI_Comm comm, MPI_Info info, MPI_Request *request);
int MPIX_Coll_register(const MPIX_Coll_algorithm *algorithm);
int MPIX_Coll_get_algorithm(int index, char *collective, char *name, int *flag);
int MPIX_Interface_create(const MPIX_Interface_callbacks *callbacks, void *context, MPIX_Interface *interface);
int MPIX_Interface_free(MPIX_Interface *interface);
int MPIX_Send_object(const void *object, MPIX_Interface interface, int dest, int tag, MPI_Comm comm);
int MPIX_Isend_object(const void *object, MPIX_Interface interface, int dest, int tag, MPI_Comm comm, MPI_Request *request);
int MPIX_Recv_object(void *object, MPIX_Interface interface, int source, int tag, MPI_Comm comm, MPI_Status *status);
int MPIX_Irecv_object(void *object, MPIX_Interface interface, int source, int tag, MPI_Comm comm, MPI_Request *request);
int MPIX_Bcast_object(void *object, MPIX_Interface interface, int root, MPI_Comm comm);
int MPIX_Ibcast_object(void *object, MPIX_Interface interface, int root, MPI_Comm comm, MPI_Request *request);
int MPIX_Psendv_init(const void *buf, int partitions, const MPI_Count counts[], MPI_Datatype type, int dest, int tag, MPI_Comm comm, MPI_Info info, MPI_Request *request);
int MPIX_Precvv_init(void *buf, int partitions, const MPI_Count counts[], MPI_Datatype type, int source, int tag, MPI_Comm comm, MPI_Info info, MPI_Request *request);
int MPIX_Psendw_init(const void *buf, int partitions, const MPI_Count counts[], const MPI_Aint displs[], const MPI_Datatype types[], int dest, int tag, MPI_Comm comm, MPI_Info info, MPI_Request *request);
int MPIX_Precvw_init(void *buf, int partitions, const MPI_Count counts[], const MPI_Aint displs[], const MPI_Datatype types[], int source, int tag, MPI_Comm comm, MPI_Info info, MPI_Request *request);
int MPIX_GPU_query_support(int gpu_type, int *is_supported);
int MPIX_Query_cuda_support(void);
int MPIX_Query_hip_support(void);
int MPIX_Query_ze_support(void);

int PMPIX_Type_iov(MPI_Datatype datatype, MPI_Count iov_offset, MPIX_Iov *iov, MPI_Count max_iov_len, MPI_Count *actual_iov_len);
int PMPIX_Type_iov_len(MPI_Datatype datatype, MPI_Count max_iov_bytes, MPI_Count *iov_len, MPI_Count *actual_iov_bytes);
int PMPIX_Pack_range(const void *buf, MPI_Count count, MPI_Datatype type, MPI_Count offset, void *packed, MPI_Count bytes, int split, MPI_Count *done);
int PMPIX_Unpack_range(void *buf, MPI_Count count, MPI_Datatype type, MPI_Count offset, const void *packed, MPI_Count bytes, int split, MPI_Count *done);
int PMPIX_Gatherw(const void *sendbuf, MPI_Count sendcount, MPI_Datatype sendtype, void *recvbuf, const MPI_Count recvcounts[], const MPI_Aint displs[], const MPI_Datatype recvtypes[], int root, MPI_Comm comm);
int PMPIX_Igatherw(const void *sendbuf, MPI_Count sendcount, MPI_Datatype sendtype, void *recvbuf, const MPI_Count recvcounts[], const MPI_Aint displs[], const MPI_Datatype recvtypes[], int root, MPI_Comm comm, MPI_Request *request);
int PMPIX_Gatherw_init(const void *sendbuf, MPI_Count sendcount, MPI_Datatype sendtype, void *recvbuf, const MPI_Count recvcounts[], const MPI_Aint displs[], const MPI_Datatype recvtypes[], int root, MPI_Comm comm, MPI_Info info, MPI_Request *request);
int PMPIX_Scatterw(const void *sendbuf, const MPI_Count sendcounts[], const MPI_Aint displs[], const MPI_Datatype sendtypes[], void *recvbuf, MPI_Count recvcount, MPI_Datatype recvtype, int root, MPI_Comm comm);
int PMPIX_Iscatterw(const void *sendbuf, const MPI_Count sendcounts[], const MPI_Aint displs[], const MPI_Datatype sendtypes[], void *recvbuf, MPI_Count recvcount, MPI_Datatype recvtype, int root, MPI_Comm comm, MPI_Request *request);
int PMPIX_Scatterw_init(const void *sendbuf, const MPI_Count sendcounts[], const MPI_Aint displs[], const MPI_Datatype sendtypes[], void *recvbuf, MPI_Count recvcount, MPI_Datatype recvtype, int root, MPI_Comm comm, MPI_Info info, MPI_Request *request);
int PMPIX_Allgatherw(const void *sendbuf, MPI_Count sendcount, MPI_Datatype sendtype, void *recvbuf, const MPI_Count recvcounts[], const MPI_Aint displs[], const MPI_Datatype recvtypes[], MPI_Comm comm);
int PMPIX_Iallgatherw(const void *sendbuf, MPI_Count sendcount, MPI_Datatype sendtype, void *recvbuf, const MPI_Count recvcounts[], const MPI_Aint displs[], const MPI_Datatype recvtypes[], MPI_Comm comm, MPI_Request *request);
int PMPIX_Allgatherw_init(const void *sendbuf, MPI_Count sendcount, MPI_Datatype sendtype, void *recvbuf, const MPI_Count recvcounts[], const MPI_Aint displs[], const MPI_Datatype recvtypes[], MPI_Comm comm, MPI_Info info, MPI_Request *request);
int PMPIX_Coll_register(const MPIX_Coll_algorithm *algorithm);
int PMPIX_Coll_get_algorithm(int index, char *collective, char *name, int *flag);
int PMPIX_Interface_create(const MPIX_Interface_callbacks *callbacks, void *context, MPIX_Interface *interface);
int PMPIX_Interface_free(MPIX_Interface *interface);
int PMPIX_Send_object(const void *object, MPIX_Interface interface, int dest, int tag, MPI_Comm comm);
int PMPIX_Isend_object(const void *object, MPIX_Interface interface, int dest, int tag, MPI_Comm comm, MPI_Request *request);
int PMPIX_Recv_object(void *object, MPIX_Interface interface, int source, int tag, MPI_Comm comm, MPI_Status *status);
int PMPIX_Irecv_object(void *object, MPIX_Interface interface, int source, int tag, MPI_Comm comm, MPI_Request *request);
int PMPIX_Bcast_object(void *object, MPIX_Interface interface, int root, MPI_Comm comm);
int PMPIX_Ibcast_object(void *object, MPIX_Interface interface, int root, MPI_Comm comm, MPI_Request *request);
int PMPIX_Psendv_init(const void *buf, int partitions, const MPI_Count counts[], MPI_Datatype type, int dest, int tag, MPI_Comm comm, MPI_Info info, MPI_Request *request);
int PMPIX_Precvv_init(void *buf, int partitions, const MPI_Count counts[], MPI_Datatype type, int source, int tag, MPI_Comm comm, MPI_Info info, MPI_Request *request);
int PMPIX_Psendw_init(const void *buf, int partitions, const MPI_Count counts[], const MPI_Aint displs[], const MPI_Datatype types[], int dest, int tag, MPI_Comm comm, MPI_Info info, MPI_Request *request);
int PMPIX_Precvw_init(void *buf, int partitions, const MPI_Count counts[], const MPI_Aint displs[], const MPI_Datatype types[], int source, int tag, MPI_Comm comm, MPI_Info info, MPI_Request *request);
int PMPIX_GPU_query_support(int gpu_type, int *is_supported);
int PMPIX_Query_cuda_support(void);
int PMPIX_Query_hip_support(void);
int PMPIX_Query_ze_support(void);

#ifdef __cplusplus
}
#endif
#endif
