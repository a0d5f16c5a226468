/*
 * The guesses that a finding may rest on. Each function gives the words for one, or NULL. A rule
 * asks only when it has something to report, and only about what its finding depends on. Guesses
 * that spoil a whole run, such as a forced register, go to nmr_run_doubt instead.
 */
#ifndef NMR_HOOKS_DOUBTS_H
#define NMR_HOOKS_DOUBTS_H

#include "hooks/run.h"

/*
 * Follows a value back through the code that has run, to a mocked result, an invented OSR local or
 * untyped argument, a byte that may be a boolean, or the JVM's own data.
 */
const char *nmr_doubt_of_value(nmr_run *run, uint32_t def);

/* The same for the base and the index of an access. */
const char *nmr_doubt_of_address(nmr_run *run, const nmr_site *site);

/*
 * Whether an access may be one that the class library makes unchecked, trusting an invariant that
 * the inputs need not keep. `object` is what it goes to, or NULL.
 */
const char *nmr_doubt_of_library(nmr_run *run, const nmr_site *site, const nmr_object *object);

/* Whether the access may belong to an intrinsic or to Unsafe, whatever the inputs. */
bool nmr_may_be_unchecked(const nmr_run *run, const nmr_site *site, const nmr_object *object);

/* Whether an argument, a local or a native buffer was made up, by this run or for its case. */
bool nmr_is_made_up(const nmr_run *run, const char *place);

#endif
