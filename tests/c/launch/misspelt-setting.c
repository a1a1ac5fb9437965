/* A misspelt setting draws a warning, and the job goes on. */
// prints: did you mean TUTTI_SINGLE_COPY?
#include "check.h"

int main(void) {
    setenv("TUTTI_SINGEL_COPY", "0", 1);
    start();
    return finish();
}
