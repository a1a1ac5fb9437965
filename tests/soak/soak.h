/* A soak of random legal MPI programs. All ranks derive the same program from one seed, so each can work out,
 * with no communication, every byte that it must see. docs/testing.md says how to run it. */
#ifndef SOAK_H
#define SOAK_H

#define _GNU_SOURCE
#include <mpi.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* The program uses only standard calls when it is built on another MPI, which is how the model itself is checked. */
#ifdef TUTTI
#include <mpix.h>
#define ON_TUTTI 1
#else
#define ON_TUTTI 0
#endif

#define LENGTH(array) ((int)(sizeof(array) / sizeof *(array)))
#define MIN(a, b) ((a) < (b) ? (a) : (b))
#define MAX(a, b) ((a) > (b) ? (a) : (b))
#define NEW(type, count) ((type *)calloc((count) + 1, sizeof(type)))
#define CHECK(condition) ((condition) ? (void)0 : fail("%s:%d: %s does not hold", __FILE__, __LINE__, #condition))

enum { MOST_RANKS = 64 };

/* main.c */

/* Ends the job, with the seed, the step and the notes that lead to the failure. */
_Noreturn void fail(const char *format, ...) __attribute__((format(printf, 1, 2)));
/* Adds to what a failure will say, until the step ends. */
void note(const char *format, ...) __attribute__((format(printf, 1, 2)));
/* Make the object's errors failures. */
void watch_communicator(MPI_Comm comm);
void watch_window(MPI_Win window);

/* dice.c */

typedef struct {
    uint64_t state;
} Dice;

/* For the choices that no other rank needs to know. All other dice must be rolled alike by the whole team. */
extern _Thread_local Dice own;

uint64_t mix(uint64_t a, uint64_t b);
uint64_t roll(Dice *dice);
long below(Dice *dice, long bound);
bool one_in(Dice *dice, long odds);
void shuffle(Dice *dice, int *order, int count);
/* A length of up to `most`: of any magnitude, and often just beside one at which protocols change. */
long pick_bytes(Dice *dice, long most);
/* Sometimes stays out of MPI for a while. */
void dawdle(void);

/* shapes.c */

typedef struct {
    long offset, bytes;
} Run;

/* What both sides of a transfer must agree on: it is a whole number of these. */
typedef struct {
    MPI_Datatype type;
    long bytes, alignment;
    int field_count;
    Run fields[3];
} Unit;

/* A datatype, and the model of it: where its bytes lie, in their packed order. */
typedef struct {
    MPI_Datatype type;
    long extent, low, high, run_count, run_room;
    Run *runs;
} Shape;

const Unit *pick_unit(Dice *dice);
const Unit *unsigned_unit(int bytes);
void make_units(void);
void free_units(void);
/* A committed type of exactly `units`, which does not overlap itself, nor do its repetitions. */
Shape pick_shape(Dice *dice, const Unit *unit, long units);
Shape contiguous_shape(const Unit *unit, long units);
/* Adds `count` repetitions of `part` to the model of `whole`. */
void append_shape(Shape *whole, const Shape *part, long offset, long count);
void free_shape(Shape *shape);

/* data.c */

typedef enum { REGULAR, OWN_COUNTS, OWN_TYPES } Spacing;

/* A buffer of one or several blocks, and an image of what its memory must hold, the gaps and margins included. */
typedef struct {
    char *base, *memory, *image;
    long span, starts[MOST_RANKS + 1];
    bool is_from_mpi;
    Shape model;
    int block_count, counts[MOST_RANKS], displacements[MOST_RANKS];
    MPI_Datatype types[MOST_RANKS];
} Data;

/* The arguments for a buffer of one block, or of regular ones. */
#define BUFFER(data) (data)->base, (data)->counts[0], (data)->types[0]

Data *new_data(const Unit *unit, long units);
/* Takes over the shape. */
Data *new_data_of(Shape shape, long count, long bytes);
Data *new_blocks(const Unit *unit, int block_count, const long *units, Spacing spacing);
/* Frees the datatypes, which a transfer that has begun must not miss. */
void free_types(Data *data);
/* Checks the memory against the image. */
void check_data(const Data *data);
void check_and_free(Data *data);
/* Fills `bytes` with the stream that `key` names. */
void make_pattern(void *stream, long bytes, uint64_t key);
/* Says that these packed bytes must come to hold `stream`; with `now`, also stores them. */
void set_bytes(Data *data, long offset, const void *stream, long bytes, bool now);
void set_pattern(Data *data, long offset, long bytes, uint64_t key, bool now);
void fill_block(Data *data, int block, uint64_t key);
void expect_block(Data *data, int block, uint64_t key);

/* steps.c */

/* A communicator. Members are numbered through both groups of an intercommunicator. */
typedef struct {
    MPI_Comm comm;
    int me, size;
    /* The size of the first group of an intercommunicator, and else 0. */
    int split;
    int depth;
    /* Not 0 if other threads use the communicator too: then it tells their tags apart. */
    int sharer;
    bool is_in_thread, is_spawned;
    long steps_taken;
} Team;

extern bool has_threads;
/* The names of the chapters to leave out. */
extern const char *omitted;
extern _Thread_local char trail[2048];

void take_step(Team *team, uint64_t seed);
void take_steps(Team *team, Dice *dice, long count);
/* `is_second` says which group of an intercommunicator this process is in. */
Team team_of(MPI_Comm comm, const Team *parent, bool is_second);
int rank_of(const Team *team, int member);
/* The members that `member` can address are `count_peers` from `first_peer`. */
int first_peer(const Team *team, int member);
int count_peers(const Team *team, int member);
int pick_peer(Dice *dice, const Team *team, int member);
/* The first of 256 tags that no step nearby uses. */
int reserve_tags(Team *team);
/* Completes the requests, by any of the calls that can. */
void complete(int count, MPI_Request *requests, MPI_Status *statuses);
void check_status(const MPI_Status *status, int source, int tag, long bytes);

/* arithmetic.c */

/* An operation and the elements that it works on. */
typedef struct {
    const char *name;
    MPI_Op op;
    MPI_Datatype type;
    int bytes;
    enum { UNSIGNED, REAL, PAIR, USER } family;
    uint64_t (*combine)(uint64_t, uint64_t);
} Arithmetic;

void make_operations(void);
void free_operations(void);
Arithmetic pick_arithmetic(Dice *dice);
/* A predefined operation on unsigned integers. */
Arithmetic pick_integer_arithmetic(Dice *dice, int bytes);
/* Writes `count` elements from number `first` of the operand that `key` names. */
void make_operand(const Arithmetic *arithmetic, void *elements, long first, long count, uint64_t key);
/* left = left op right */
void fold(const Arithmetic *arithmetic, void *left, const void *right, long count);

/* The chapters, a file or a few for each. */

typedef void Chapter(Team *team, Dice *dice);
Chapter messages, exchanges, races, cancelled_sends, flood, partitions, collectives, neighbors, communicators, windows,
    files, objects, sessions, spawning, threads;

/* What a spawned process does in place of the steps. */
void serve_parents(MPI_Comm parents, uint64_t seed);
/* How to start this program again with the same options. */
extern char *program, **program_options;

#endif
