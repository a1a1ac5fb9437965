// ranks: singleton 2 3
// settings: TUTTI_SINGLE_COPY=0
// settings: TUTTI_TRANSPORTS=tcp
// flags: -O2
/* Every operation, in every kind of epoch, with gaps on either side and lengths that take one piece or many. */
#include "windows.h"

enum { FENCE, START, LOCK, LOCK_ALL, EPOCHS };
enum { MOST = 150000 };

static int next, previous;
static MPI_Group next_group, previous_group;
static long given[3 * MOST], fetched[3 * MOST + 1];

static void begin(int epoch, MPI_Win win) {
    MPI_Barrier(WORLD);
    if (epoch == FENCE) MPI_Win_fence(MPI_MODE_NOPRECEDE, win);
    if (epoch == START) MPI_Win_post(previous_group, 0, win), MPI_Win_start(next_group, 0, win);
    if (epoch == LOCK) MPI_Win_lock(MPI_LOCK_EXCLUSIVE, next, 0, win);
    if (epoch == LOCK_ALL) MPI_Win_lock_all(0, win);
}

static void end(int epoch, MPI_Win win) {
    if (epoch == FENCE) MPI_Win_fence(MPI_MODE_NOSUCCEED, win);
    if (epoch == START) MPI_Win_complete(win), MPI_Win_wait(win);
    if (epoch == LOCK) MPI_Win_unlock(next, win), MPI_Barrier(WORLD);
    if (epoch == LOCK_ALL) MPI_Win_unlock_all(win), MPI_Barrier(WORLD);
}

static MPI_Datatype every(int stride, int count) {
    MPI_Datatype type;
    MPI_Type_vector(count, 1, stride, MPI_LONG, &type);
    MPI_Type_commit(&type);
    return type;
}

static long value(int origin, long index) { return 1000000L * origin + index + 1; }

/* Every `stride`th long holds `times` the origin's value, and those between and after hold -1. */
static void expect(const long *memory, int count, int stride, int origin, int times) {
    for (long index = 0; index <= (long)count * stride; index++) {
        int is_data = index % stride == 0 && index < (long)count * stride;
        CHECK_EQUAL(memory[index], is_data ? times * value(origin, index / stride) : -1);
    }
}

static void transfer(Window window, int epoch, int count, int near, int far) {
    MPI_Datatype origin = every(near, count), target = every(far, count);
    MPI_Aint where = at(window, next, 1);
    MPI_Win win = window.win;
    for (long index = 0; index < count; index++) given[index * near] = value(rank, index);
    memset(fetched, -1, (count * near + 1) * sizeof(long));
    memset(window.own, -1, (count * far + 2) * sizeof(long));

    begin(epoch, win);
    MPI_Put(given, 1, origin, next, where, 1, target, win);
    end(epoch, win);
    expect(window.own + 1, count, far, previous, 1);

    begin(epoch, win);
    MPI_Accumulate(given, 1, origin, next, where, 1, target, MPI_SUM, win);
    MPI_Get_accumulate(given, 1, origin, fetched, 1, origin, next, where, 1, target, MPI_SUM, win);
    end(epoch, win);
    expect(fetched, count, near, rank, 2);
    expect(window.own + 1, count, far, previous, 3);

    begin(epoch, win);
    MPI_Get(fetched, 1, origin, next, where, 1, target, win);
    MPI_Type_free(&origin), MPI_Type_free(&target);
    end(epoch, win);
    expect(fetched, count, near, rank, 3);
    CHECK_EQUAL(window.own[0], -1);
}

static void by_requests(Window window, int count) {
    MPI_Aint where = at(window, next, 0);
    MPI_Request request;
    for (long index = 0; index < count; index++) given[index] = value(rank, index);
    fetched[count] = -1;
    begin(LOCK_ALL, window.win);
    MPI_Rput(given, count, MPI_LONG, next, where, count, MPI_LONG, window.win, &request);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    MPI_Win_flush(next, window.win);
    MPI_Raccumulate(given, count, MPI_LONG, next, where, count, MPI_LONG, MPI_SUM, window.win, &request);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    memset(given, 0, count * sizeof(long));
    MPI_Rget_accumulate(NULL, 0, MPI_DATATYPE_NULL, fetched, count, MPI_LONG, next, where, count, MPI_LONG, MPI_NO_OP,
                        window.win, &request);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    expect(fetched, count, 1, rank, 2);
    memset(fetched, 0, count * sizeof(long));
    MPI_Rget(fetched, count, MPI_LONG, next, where, count, MPI_LONG, window.win, &request);
    end(LOCK_ALL, window.win);
    expect(fetched, count, 1, rank, 2);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
}

int main(void) {
    MPI_Group all;
    start();
    next = (rank + 1) % size, previous = (rank + size - 1) % size;
    MPI_Comm_group(WORLD, &all);
    MPI_Group_incl(all, 1, &next, &next_group), MPI_Group_incl(all, 1, &previous, &previous_group);
    FOR_EACH_KIND(kind) {
        Window window = open_window(kind, 2 * MOST + 2);
        for (int gaps = 0; gaps < 4; gaps++) {
            int near = gaps & 1 ? 3 : 1, far = gaps & 2 ? 2 : 1;
            for (int epoch = 0; epoch < EPOCHS; epoch++)
                for (int count = 1; count < 1000; count *= 9) transfer(window, epoch, count, near, far);
            transfer(window, gaps, gaps == 2 ? 40000 : MOST, near, gaps == 3 ? 1 : far);
        }
        by_requests(window, 1), by_requests(window, MOST);
        close_window(window);
    }
    return finish();
}
