/* Random choices. */
#include "soak.h"

_Thread_local Dice own;

uint64_t mix(uint64_t a, uint64_t b) {
    uint64_t bits = a * 0x9e3779b97f4a7c15 + b + 0x632be59bd9b4e019;
    bits = (bits ^ bits >> 30) * 0xbf58476d1ce4e5b9;
    bits = (bits ^ bits >> 27) * 0x94d049bb133111eb;
    return bits ^ bits >> 31;
}

uint64_t roll(Dice *dice) { return dice->state = mix(dice->state, 1); }

long below(Dice *dice, long bound) { return roll(dice) % bound; }

bool one_in(Dice *dice, long odds) { return below(dice, odds) == 0; }

void shuffle(Dice *dice, int *order, int count) {
    for (int next = 0; next < count; next++) {
        int other = below(dice, next + 1);
        order[next] = next, order[next] = order[other], order[other] = next;
    }
}

long pick_bytes(Dice *dice, long most) {
    for (;;) {
        long power = 1L << below(dice, 23), bytes = power;
        if (power > 128 << 10 && !one_in(dice, 3)) continue;
        switch (below(dice, 5)) {
        case 0:
            bytes += below(dice, 3) - 1;
            break;
        case 1:
            bytes += 8 * (below(dice, 17) - 8), bytes += below(dice, 2);
            break;
        case 2:
            break;
        default:
            bytes += below(dice, power);
        }
        if (bytes >= 0 && bytes <= most) return bytes;
    }
}

void dawdle(void) {
    /* The longest naps outlast a waiter's spinning, so that it goes to sleep. */
    if (one_in(&own, 40)) usleep(below(&own, one_in(&own, 30) ? 6000 : 100));
}
