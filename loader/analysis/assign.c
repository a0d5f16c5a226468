/* The assignment of least cost, by the Hungarian method with shortest augmenting paths. */
#include "loader/analysis/pairing.h"

typedef struct column {
    int32_t potential;
    int32_t distance;
    uint32_t row;      /* NMR_NONE while it is free */
    uint32_t previous; /* the column before it on the shortest path */
    bool visited;
} column;

typedef struct problem {
    const int32_t *costs;
    uint32_t width;
    column *columns; /* with one more, from which each path starts */
    int32_t *row_potentials;
} problem;

/* Visits a column, and gives the nearest one that has not been visited. */
static uint32_t advance(problem *state, uint32_t from) {
    column *columns = state->columns;
    const uint32_t row = columns[from].row;
    uint32_t nearest = NMR_NONE;
    columns[from].visited = true;
    for (uint32_t i = 0; i < state->width; i++) {
        if (columns[i].visited) {
            continue;
        }
        const int32_t distance = state->costs[(size_t)row * state->width + i] -
                                 state->row_potentials[row] - columns[i].potential;
        if (distance < columns[i].distance) {
            columns[i].distance = distance;
            columns[i].previous = from;
        }
        if (nearest == NMR_NONE || columns[i].distance < columns[nearest].distance) {
            nearest = i;
        }
    }
    const int32_t step = columns[nearest].distance;
    for (uint32_t i = 0; i <= state->width; i++) {
        if (columns[i].visited) {
            state->row_potentials[columns[i].row] += step;
            columns[i].potential -= step;
        } else {
            columns[i].distance -= step;
        }
    }
    return nearest;
}

static void add_row(problem *state, uint32_t row) {
    column *columns = state->columns;
    for (uint32_t i = 0; i <= state->width; i++) {
        columns[i].distance = INT32_MAX;
        columns[i].visited = false;
    }
    uint32_t at = state->width;
    columns[at].row = row;
    while (columns[at].row != NMR_NONE) {
        at = advance(state, at);
    }
    for (; at != state->width; at = columns[at].previous) {
        columns[at].row = columns[columns[at].previous].row;
    }
}

uint32_t *nmr_assign(nmr_arena *arena, const int32_t *costs, uint32_t rows, uint32_t columns) {
    problem state = {
        .costs = costs,
        .width = columns,
        .columns = NMR_NEW_ARRAY(arena, column, (size_t)columns + 1),
        .row_potentials = NMR_NEW_ARRAY(arena, int32_t, rows),
    };
    uint32_t *chosen = NMR_NEW_ARRAY(arena, uint32_t, rows);
    if (state.columns == NULL || state.row_potentials == NULL || chosen == NULL) {
        return NULL;
    }
    for (uint32_t i = 0; i < columns; i++) {
        state.columns[i].row = NMR_NONE;
    }
    for (uint32_t row = 0; row < rows; row++) {
        add_row(&state, row);
    }
    for (uint32_t i = 0; i < columns; i++) {
        if (state.columns[i].row != NMR_NONE) {
            chosen[state.columns[i].row] = i;
        }
    }
    return chosen;
}
