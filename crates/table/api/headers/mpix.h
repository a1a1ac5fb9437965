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
