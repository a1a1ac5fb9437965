// memcheck: never
// abi: mpich
// ranks: singleton 2
// status: failure
// prints: another copy of Tutti has already started MPI in this process
/* The two libraries each hold an engine, as the Rust crate does. The second to start refuses. */
#include "check.h"
#include <dlfcn.h>
#include <libgen.h>

int main(void) {
    start();
    Dl_info first;
    char path[4096];
    CHECK(dladdr(dlsym(RTLD_NEXT, "MPI_Init"), &first));
    snprintf(path, sizeof path, "%s/libmpi_abi.so.1", dirname(strdup(first.dli_fname)));
    void *second = dlopen(path, RTLD_NOW | RTLD_LOCAL);
    CHECK(second != NULL);
    ((int (*)(int *, char ***))dlsym(second, "MPI_Init"))(NULL, NULL);
    return finish();
}
