/* Several collectives at once, in any of their three forms, with other steps while they are in flight. */
#include "collective.h"

enum { MOST_AT_ONCE = 5 };

bool is_peer_of(const Team *team, int member, int other) {
    return !team->split || (member < team->split) != (other < team->split);
}

int root_argument(const Collective *collective) {
    const Team *team = collective->team;
    if (is_peer_of(team, team->me, collective->root)) return rank_of(team, collective->root);
    return team->me == collective->root ? MPI_ROOT : MPI_PROC_NULL;
}

void collectives(Team *team, Dice *dice) {
    int count = one_in(dice, 2) ? 1 : 1 + below(dice, MOST_AT_ONCE), order[MOST_AT_ONCE];
    /* Long runs of short calls get shared memory, and let some ranks run far ahead. */
    long rounds = 1 + below(dice, one_in(dice, 8) ? 100 : 3);
    Collective all[MOST_AT_ONCE];
    MPI_Request requests[MOST_AT_ONCE];
    for (int index = 0; index < count; index++) {
        Collective *collective = &all[index];
        *collective = (Collective){team};
        collective->form = below(dice, 3), collective->root = below(dice, team->size), collective->key = roll(dice);
        collective->is_in_place = one_in(dice, 3) && !team->split;
        collective->longest = pick_bytes(dice, rounds > 3 ? 3000 : (6 << 20) / team->size);
        (one_in(dice, 2) ? plan_movement : plan_reduction)(collective, dice);
        note("(form %d, root %d, %ld bytes%s);", collective->form, collective->root, collective->longest,
             collective->is_in_place ? ", in place" : "");
        requests[index] = MPI_REQUEST_NULL;
        if (collective->form == PERSISTENT) collective->call(collective, &requests[index]);
    }
    for (long round = 0; round < rounds; round++) {
        for (int index = 0; index < count; index++) all[index].load(&all[index], round);
        /* Ranks may start persistent collectives in different orders. */
        shuffle(&own, order, count);
        for (int turn = 0; turn < count; turn++)
            if (all[order[turn]].form == PERSISTENT) MPI_Start(&requests[order[turn]]);
        for (int index = 0; index < count; index++)
            if (all[index].form != PERSISTENT) dawdle(), all[index].call(&all[index], &requests[index]);
        if (one_in(dice, 6) && rounds <= 3 && team->depth < 4) team->depth++, take_steps(team, dice, 1), team->depth--;
        complete(count, requests, NULL);
        for (int index = 0; index < count; index++) check_data(all[index].in);
    }
    for (int index = 0; index < count; index++) {
        if (all[index].form == PERSISTENT) MPI_Request_free(&requests[index]);
        check_and_free(all[index].out), check_and_free(all[index].in);
    }
}
