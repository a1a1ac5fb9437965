// suites: applications
// sources: layouts/applications.c
/* Packing, unpacking and sending the layouts of real codes. */
#include "../layouts/layouts.h"

static void applications(void) {
    for (MakeLayout *const *make = application_layouts; *make; make++) time_layout((*make)());
}

GROUP(applications, .name = "applications", .ranks = 2)
