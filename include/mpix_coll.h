/* Users' own collective algorithms. docs/custom-collectives.md is the guide.
 *
 * This header needs no other and suits both ABIs, so a plug-in does not link with MPI. mpix.h includes it. */
#ifndef MPIX_COLL_H
#define MPIX_COLL_H

#include <stddef.h>

#ifdef __cplusplus
extern "C" {
#endif

#define MPIX_COLL_VERSION 1

/* Preconditions. An algorithm is passed over for a call that does not meet them, or reported if it is forced. */
enum { MPIX_COLL_NEEDS_COMMUTATIVE = 1, MPIX_COLL_NEEDS_POWER_OF_TWO = 2, MPIX_COLL_NEEDS_ONE_NODE = 4 };

/* The answers of a choose function. */
enum { MPIX_COLL_ACCEPT = 0, MPIX_COLL_DECLINE = 1, MPIX_COLL_DELEGATE = 2 };

/* The facts about a call that are the same on all its ranks. */
typedef struct MPIX_Coll_shape {
    int size;
    int commutative;
    int one_node;
    size_t bytes; /* of the longest block; 0 for gatherv, scatterv, alltoallv and neighbor */
    void *context;
} MPIX_Coll_shape;

/* Contiguous bytes, whatever the caller's datatype. Inputs never overlap outputs, even with MPI_IN_PLACE. */
typedef struct MPIX_Coll_block {
    void *data;
    size_t bytes;
    int peer; /* the rank that the block is for or from, or -1 if that is no one rank */
} MPIX_Coll_block;

/* One call on one rank. The pointer to it is good only during one round; the blocks last until the call ends. */
typedef struct MPIX_Coll_call MPIX_Coll_call;
struct MPIX_Coll_call {
    int rank, size;
    int root;  /* -1 if the collective has none */
    int round; /* 0, 1, 2, ... */
    int inputs, outputs;
    const MPIX_Coll_block *input, *output;
    size_t element_bytes; /* of a reduction, and else 1 */
    void *context;
    void *state; /* the algorithm's own: NULL at first, and kept from round to round */

    /* Transfers start when the round returns, and are complete before the next. They match only each other, within
     * this call, and in order between two ranks. A bad argument fails the collective. */
    void (*send)(MPIX_Coll_call *call, const void *data, size_t bytes, int to);
    void (*receive)(MPIX_Coll_call *call, void *data, size_t bytes, int from);
    /* inout = in op inout, at once, on whole elements. `in` is from the lower ranks. */
    void (*reduce)(MPIX_Coll_call *call, const void *in, void *inout, size_t bytes);
    /* Memory that lasts until the call ends, or NULL, which fails the collective. */
    void *(*scratch)(MPIX_Coll_call *call, size_t bytes);
};

/* An algorithm for intracommunicators, in all three forms. Any thread may call its functions, which must not wait. */
typedef struct MPIX_Coll_algorithm {
    int version;            /* MPIX_COLL_VERSION */
    unsigned needs;         /* MPIX_COLL_NEEDS_ flags */
    const char *collective; /* such as "alltoall"; `tutti info` lists them */
    const char *name;
    const char *description; /* may be NULL */
    /* Accepts, declines, or delegates to the built-in algorithm whose name it puts in *built_in. The answer must depend
     * on the shape alone, and may be remembered. NULL accepts every call. */
    int (*choose)(const MPIX_Coll_shape *shape, const char **built_in);
    /* Does one round. A round that starts no transfer is the last. It returns 0, or an MPI error code. */
    int (*round)(MPIX_Coll_call *call);
    void *context;
} MPIX_Coll_algorithm;

/* What a library named in TUTTI_COLL_PLUGINS defines. Its last element is all zeros. */
extern const MPIX_Coll_algorithm MPIX_Coll_algorithms[];

#ifdef __cplusplus
}
#endif
#endif
