/*
 * Charges for a string pattern before Lua's matcher, which no hook can interrupt, is given it.
 * A rehearsal takes the same choices and keeps only their number. Where the pattern is malformed
 * it gives up, and leaves the error to Lua.
 */
#include <ctype.h>
#include <string.h>

#include "scenarios/lua/sandbox.h"

enum {
    MAX_CAPTURES = 32,
    MAX_DEPTH = 250, /* Lua's own matcher gives up at 200 */
    WORK_PER_STEP = 4,
    BYTES_PER_WORK = 16,
};

#define NO_MATCH SIZE_MAX
#define GIVEN_UP (SIZE_MAX - 1)

typedef struct capture {
    size_t start;
    size_t length;
    bool open;
    bool is_position;
} capture;

/* Both strings have a zero byte past their end, as all of Lua's do. */
typedef struct rehearsal {
    const unsigned char *subject;
    size_t subject_length;
    const unsigned char *pattern;
    size_t pattern_length;
    capture captures[MAX_CAPTURES];
    size_t capture_count;
    uint32_t depth;
    uint64_t work;
    uint64_t work_limit;
    uint64_t work_per_match;
} rehearsal;

static int is_zero(int byte) {
    return byte == 0;
}

static bool in_class(unsigned char byte, unsigned char letter) {
    static int (*const TESTS[])(int) = {
        ['a'] = isalpha, ['c'] = iscntrl,  ['d'] = isdigit, ['g'] = isgraph,
        ['l'] = islower, ['p'] = ispunct,  ['s'] = isspace, ['u'] = isupper,
        ['w'] = isalnum, ['x'] = isxdigit, ['z'] = is_zero,
    };
    size_t lower = (size_t)tolower(letter);
    if (lower >= NMR_COUNT(TESTS) || TESTS[lower] == NULL) {
        return byte == letter;
    }
    return (TESTS[lower](byte) != 0) == (lower == letter);
}

/* `first` is at the opening bracket and `last` at the closing one. */
static bool in_set(const rehearsal *state, unsigned char byte, size_t first, size_t last) {
    const unsigned char *pattern = state->pattern;
    bool negated = pattern[first + 1] == '^';
    for (size_t at = first + (negated ? 2 : 1); at < last; at++) {
        bool found = pattern[at] == byte;
        if (pattern[at] == '%') {
            found = in_class(byte, pattern[++at]);
        } else if (pattern[at + 1] == '-' && at + 2 < last) {
            found = pattern[at] <= byte && byte <= pattern[at + 2];
            at += 2;
        }
        if (found) {
            return !negated;
        }
    }
    return negated;
}

/* The end of the item that matches one character. */
static size_t item_end(rehearsal *state, size_t item) {
    const unsigned char *pattern = state->pattern;
    size_t end = item + (pattern[item] == '%' ? 2 : 1);
    if (pattern[item] == '[') {
        end += pattern[end] == '^';
        do {
            end += pattern[end] == '%' ? 2 : 1;
        } while (end < state->pattern_length && pattern[end] != ']');
        end++;
    }
    state->work += end - item;
    return end <= state->pattern_length ? end : GIVEN_UP;
}

static bool item_matches(rehearsal *state, size_t at, size_t item, size_t end) {
    state->work += end - item;
    if (at >= state->subject_length || state->work > state->work_limit) {
        return false;
    }
    unsigned char byte = state->subject[at];
    switch (state->pattern[item]) {
    case '.':
        return true;
    case '%':
        return in_class(byte, state->pattern[item + 1]);
    case '[':
        return in_set(state, byte, item, end - 1);
    default:
        return state->pattern[item] == byte;
    }
}

static size_t match(rehearsal *state, size_t at, size_t item);

static size_t match_opening(rehearsal *state, size_t at, size_t item) {
    if (state->capture_count == MAX_CAPTURES) {
        return GIVEN_UP;
    }
    bool is_position = state->pattern[item + 1] == ')';
    state->captures[state->capture_count++] =
        (capture){.start = at, .open = !is_position, .is_position = is_position};
    size_t result = match(state, at, item + (is_position ? 2 : 1));
    state->capture_count--;
    return result;
}

static size_t match_closing(rehearsal *state, size_t at, size_t item) {
    for (size_t i = state->capture_count; i-- > 0;) {
        capture *group = &state->captures[i];
        if (group->open) {
            *group = (capture){.start = group->start, .length = at - group->start};
            size_t result = match(state, at, item + 1);
            group->open = true;
            return result;
        }
    }
    return GIVEN_UP;
}

/* The three escapes below move `item` past themselves, and give the new place in the subject. */
static size_t match_balanced(rehearsal *state, size_t at, size_t *item) {
    if (*item + 4 > state->pattern_length) {
        return GIVEN_UP;
    }
    unsigned char opening = state->pattern[*item + 2];
    unsigned char closing = state->pattern[*item + 3];
    *item += 4;
    if (state->subject[at] != opening) {
        return NO_MATCH;
    }
    size_t level = 1;
    while (level > 0 && ++at < state->subject_length) {
        state->work++;
        if (state->subject[at] == closing) {
            level--;
        } else if (state->subject[at] == opening) {
            level++;
        }
    }
    return level == 0 ? at + 1 : NO_MATCH;
}

static size_t match_frontier(rehearsal *state, size_t at, size_t *item) {
    size_t set = *item + 2;
    *item = state->pattern[set] == '[' ? item_end(state, set) : GIVEN_UP;
    if (*item == GIVEN_UP) {
        return GIVEN_UP;
    }
    bool before = in_set(state, at == 0 ? 0 : state->subject[at - 1], set, *item - 1);
    return !before && in_set(state, state->subject[at], set, *item - 1) ? at : NO_MATCH;
}

static size_t match_repeated_capture(rehearsal *state, size_t at, size_t *item) {
    size_t index = (size_t)state->pattern[*item + 1] - '1';
    *item += 2;
    if (index >= state->capture_count || state->captures[index].open) {
        return GIVEN_UP;
    }
    const capture *group = &state->captures[index];
    if (group->is_position || group->length > state->subject_length - at) {
        return NO_MATCH;
    }
    state->work += group->length / BYTES_PER_WORK;
    bool same = memcmp(state->subject + group->start, state->subject + at, group->length) == 0;
    return same ? at + group->length : NO_MATCH;
}

static size_t match_longest(rehearsal *state, size_t least, size_t item, size_t end) {
    size_t at = least;
    while (item_matches(state, at, item, end)) {
        at++;
    }
    size_t result = match(state, at, end + 1);
    while (result == NO_MATCH && at > least) {
        result = match(state, --at, end + 1);
    }
    return result;
}

static size_t match_shortest(rehearsal *state, size_t at, size_t item, size_t end) {
    size_t result = match(state, at, end + 1);
    while (result == NO_MATCH && item_matches(state, at, item, end)) {
        result = match(state, ++at, end + 1);
    }
    return result;
}

/* One item with its quantifier. Where it had to match all the rest, it leaves `item` at the end. */
static size_t match_item(rehearsal *state, size_t at, size_t *item) {
    size_t start = *item;
    size_t end = item_end(state, start);
    if (end == GIVEN_UP) {
        return GIVEN_UP;
    }
    unsigned char quantifier = state->pattern[end];
    bool optional = quantifier == '*' || quantifier == '-' || quantifier == '?';
    *item = optional ? end + 1 : end;
    if (!item_matches(state, at, start, end)) {
        return optional ? at : NO_MATCH;
    }
    if (!optional && quantifier != '+') {
        return at + 1;
    }
    size_t result = NO_MATCH;
    if (quantifier == '?') {
        result = match(state, at + 1, end + 1);
        if (result == NO_MATCH) {
            return at;
        }
    } else if (quantifier == '-') {
        result = match_shortest(state, at, start, end);
    } else {
        result = match_longest(state, quantifier == '+' ? at + 1 : at, start, end);
    }
    *item = state->pattern_length;
    return result;
}

static size_t match_sequence(rehearsal *state, size_t at, size_t item) {
    while (item < state->pattern_length && at < GIVEN_UP) {
        unsigned char first = state->pattern[item];
        unsigned char escape = first == '%' ? state->pattern[item + 1] : 0;
        if (++state->work > state->work_limit) {
            return GIVEN_UP;
        }
        if (first == '(' || first == ')') {
            return first == '(' ? match_opening(state, at, item) : match_closing(state, at, item);
        }
        if (first == '$' && item + 1 == state->pattern_length) {
            return at == state->subject_length ? at : NO_MATCH;
        }
        if (escape == 'b') {
            at = match_balanced(state, at, &item);
        } else if (escape == 'f') {
            at = match_frontier(state, at, &item);
        } else if (isdigit(escape)) {
            at = match_repeated_capture(state, at, &item);
        } else {
            at = match_item(state, at, &item);
        }
    }
    return at;
}

/* The end of a match that starts at `at`, or NO_MATCH, or GIVEN_UP. */
static size_t match(rehearsal *state, size_t at, size_t item) {
    if (state->depth == MAX_DEPTH || ++state->work > state->work_limit) {
        return GIVEN_UP;
    }
    state->depth++;
    size_t result = match_sequence(state, at, item);
    state->depth--;
    return result;
}

static void rehearse_search(rehearsal *state, size_t at, bool anchored, lua_Integer matches) {
    size_t last_end = NO_MATCH;
    while (matches > 0 && at <= state->subject_length) {
        size_t end = match(state, at, anchored ? 1 : 0);
        if (end == GIVEN_UP || anchored) {
            return;
        }
        if (end == NO_MATCH || end == last_end) {
            at++;
        } else {
            at = last_end = end;
            state->work += state->work_per_match;
            matches--;
        }
    }
}

static void rehearse_plain_search(rehearsal *state, size_t at) {
    size_t length = state->pattern_length;
    for (; at + length <= state->subject_length && state->work <= state->work_limit; at++) {
        size_t same = 0;
        while (same < length && state->subject[at + same] == state->pattern[same]) {
            same++;
        }
        state->work += 1 + same;
        if (same == length) {
            return;
        }
    }
}

/* string.find searches for a pattern with none of these as for plain text. */
static bool has_specials(const rehearsal *state) {
    for (size_t i = 0; i < state->pattern_length; i++) {
        if (state->pattern[i] != 0 && strchr("^$*+?.([%-", state->pattern[i]) != NULL) {
            return true;
        }
    }
    return false;
}

/* host.charge_pattern(subject, pattern, init, way, most_matches, work_per_match) */
static int charge_pattern(lua_State *lua) {
    static const char *const WAYS[] = {"plain", "find", "anchorable", "floating", NULL};
    enum {
        PLAIN,
        FIND,
        ANCHORABLE,
        FLOATING
    };
    if (!lua_isstring(lua, 1) || !lua_isstring(lua, 2)) {
        return 0;
    }
    uint64_t steps = nmr_lua_sandbox(lua)->budget.steps;
    rehearsal state = {
        .work_limit = steps < INT64_MAX / WORK_PER_STEP ? (steps + 1) * WORK_PER_STEP : INT64_MAX,
        .work_per_match = (uint64_t)lua_tointeger(lua, 6),
    };
    state.subject = (const unsigned char *)lua_tolstring(lua, 1, &state.subject_length);
    state.pattern = (const unsigned char *)lua_tolstring(lua, 2, &state.pattern_length);
    lua_Integer init = lua_tointeger(lua, 3);
    if (init < 0) {
        init += (lua_Integer)state.subject_length + 1;
    }
    size_t start = init > 0 ? (size_t)init - 1 : 0;
    int way = luaL_checkoption(lua, 4, NULL, WAYS);
    if (way == PLAIN || (way == FIND && !has_specials(&state))) {
        rehearse_plain_search(&state, start);
    } else {
        bool anchored = way != FLOATING && state.pattern[0] == '^';
        rehearse_search(&state, start, anchored, lua_tointeger(lua, 5));
    }
    nmr_budget_charge(lua, (state.work + state.pattern_length) / WORK_PER_STEP);
    return 0;
}

const luaL_Reg nmr_lua_pattern_functions[] = {
    {"charge_pattern", charge_pattern},
    {NULL, NULL},
};
