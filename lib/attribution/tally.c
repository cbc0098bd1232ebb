#include "attribution/tally.h"

#include <errno.h>
#include <string.h>

#include "base/buffer.h"

/* Returns NULL if memory runs out. */
static TallyRow *add_row(Tally *tally, uint64_t id) {
    size_t bytes = sizeof(TallyRow) + tally->width * sizeof(uint64_t), index = tally->n_rows;
    if (index == tally->n_allocated) {
        if (!array_reserve(&tally->rows, &tally->capacity, index + 1, sizeof(TallyRow *)) ||
            !(tally->rows[index] = malloc(bytes)))
            return NULL;
        tally->n_allocated++;
    }
    TallyRow *row = memset(tally->rows[index], 0, bytes);
    row->id = id;
    return name_map_put(&tally->indexes, &row->id, index) < 0 ? NULL : tally->rows[tally->n_rows++];
}

uint64_t *tally_row(Tally *tally, uint64_t id) {
    size_t index;
    if (name_map_get(&tally->indexes, &id, &index))
        return tally->rows[index]->numbers;
    return (add_row(tally, id) ?: tally->rows[0])->numbers;
}

void tally_clear(Tally *tally) {
    tally->n_rows = 0;
    name_map_clear(&tally->indexes);
    add_row(tally, CGROUP_UNKNOWN);
}

void tally_move(Tally *to, Tally *from) {
    for (size_t row = 0; row < from->n_rows; row++) {
        uint64_t *numbers = tally_row(to, from->rows[row]->id);
        for (size_t i = 0; i < to->width; i++)
            numbers[i] += from->rows[row]->numbers[i];
    }
    tally_clear(from);
}

int tally_init(Tally *tally, size_t width) {
    *tally = (Tally){.width = width, .indexes.name_size = sizeof(uint64_t)};
    return add_row(tally, CGROUP_UNKNOWN) ? 0 : -ENOMEM;
}

void tally_done(Tally *tally) {
    for (size_t i = 0; i < tally->n_allocated; i++)
        free(tally->rows[i]);
    free(tally->rows);
    name_map_done(&tally->indexes);
    *tally = (Tally){0};
}
