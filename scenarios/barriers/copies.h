/* Stores of values that the code only copies, and whose type it therefore does not show. */
#ifndef NMR_SCENARIOS_BARRIERS_COPIES_H
#define NMR_SCENARIOS_BARRIERS_COPIES_H

#include "scenarios/barriers/driver.h"

/* Sets `stores_object`, by site, where a run of the case stores an object. */
bool nmr_find_given_stores(nmr_driver *driver, const nmr_search_request *limits,
                           bool *stores_object);

/* Lists as not checked each copy that is no access, though the code works out its card. */
void nmr_report_untyped_copies(nmr_driver *driver);

#endif
