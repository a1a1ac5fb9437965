/* Calls a collective in one of its three forms, and completes it. */
#include "check.h"

typedef enum { BLOCKING, NONBLOCKING, PERSISTENT, FORMS } Form;

static MPI_Request form_request;

static inline int complete_nonblocking(int code) { return code ? code : MPI_Wait(&form_request, MPI_STATUS_IGNORE); }

static inline int complete_persistent(int code) {
    if (code) return code;
    code = complete_nonblocking(MPI_Start(&form_request));
    MPI_Request_free(&form_request);
    return code;
}

#define WITH_PREFIX(prefix, form, Name, name, ...) \
    ((form) == BLOCKING      ? prefix##_##Name(__VA_ARGS__) \
     : (form) == NONBLOCKING ? complete_nonblocking(prefix##_I##name(__VA_ARGS__, &form_request)) \
                             : complete_persistent(prefix##_##Name##_init(__VA_ARGS__, MPI_INFO_NULL, &form_request)))

/* The error code of, say, IN_FORM(form, Bcast, bcast, buffer, count, type, root, comm). */
#define IN_FORM(...) WITH_PREFIX(MPI, __VA_ARGS__)
