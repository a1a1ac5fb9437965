/* One collective call, which may be made several times over with new data. */
#ifndef COLLECTIVE_H
#define COLLECTIVE_H

#include "soak.h"

typedef enum { BLOCKING, NONBLOCKING, PERSISTENT } Form;

/* Calls MPI_Name, MPI_Iname or MPI_Name_init. */
#define IN_FORM(form, request, Name, name, ...) \
    ((form) == BLOCKING      ? MPI_##Name(__VA_ARGS__) \
     : (form) == NONBLOCKING ? MPI_I##name(__VA_ARGS__, request) \
                             : MPI_##Name##_init(__VA_ARGS__, MPI_INFO_NULL, request))

#define COUNTS(data) (data)->base, (data)->counts, (data)->displacements

typedef struct Collective {
    Team *team;
    Form form;
    int kind, root;
    bool is_in_place;
    uint64_t key;
    long longest;
    Spacing spacing;
    const Unit *unit;
    Arithmetic arithmetic;
    Data *out, *in;
    /* For each member, the length of its share of a reduction. */
    int shares[MOST_RANKS];
    /* Stores a round's inputs and says what its outputs must be. */
    void (*load)(struct Collective *, long round);
    void (*call)(struct Collective *, MPI_Request *);
} Collective;

/* Each fills in a collective whose team, form, root and key are set. */
void plan_movement(Collective *collective, Dice *dice);
void plan_reduction(Collective *collective, Dice *dice);

/* The `root` argument that this rank must give. */
int root_argument(const Collective *collective);
bool is_peer_of(const Team *team, int member, int other);

#endif
