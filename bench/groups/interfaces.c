// suites: interfaces
/* Round trips of users' own objects: through a data interface on Tutti, and packed whole on its peers. */
#include "../tiles.h"

static void interfaces(void) { tile_cases(vary(512), vary(32)); }

GROUP(interfaces, .name = "interfaces", .ranks = 2)
