/* A random permutation of a team, as one rank sees it. */
#ifndef PAIRS_H
#define PAIRS_H

#include "soak.h"

typedef struct {
    /* Ranks, or MPI_PROC_NULL. */
    int to, from, tag;
    uint64_t key_out, key_in;
} Partners;

Partners pick_partners(Team *team, Dice *dice);
/* Fills `out`, and says what `in` must then get. They may be one buffer. */
void load_round(const Partners *partners, Data *out, Data *in, long round);

#endif
