// suites: start start-crowded
/* The least that a job can do. compare.py times it from launch to exit. */
#include "../bench.h"

static void nothing(void) { MPI_Barrier(WORLD); }

GROUP(nothing, .name = "nothing")
