#include <stdalign.h>

#include "base/arena.h"
#include "base/buffer.h"
#include "base/name_map.h"
#include "support/allocation.h"
#include "support/suite.h"

static void test_arena_gives_zeroed_aligned_separate_memory(UNUSED void **state) {
    CLEANUP(arena_done) Arena arena = {0};
    unsigned char *parts[100];
    for (size_t i = 0; i < ARRAY_SIZE(parts); i++) {
        assert_non_null(arena_strdup(&arena, "odd"));
        parts[i] = arena_alloc(&arena, i, i);
        assert_non_null(parts[i]);
        assert_int_equal((uintptr_t)parts[i] % alignof(max_align_t), 0);
        for (size_t j = 0; j < i * i; j++)
            parts[i][j] += (unsigned char)i;
    }
    for (size_t i = 0; i < ARRAY_SIZE(parts); i++)
        for (size_t j = 0; j < i * i; j++)
            assert_int_equal(parts[i][j], i);
}

static void test_arena_copies_text(UNUSED void **state) {
    CLEANUP(arena_done) Arena arena = {0};
    assert_string_equal(arena_strndup(&arena, "abcdef", 3), "abc");
    assert_string_equal(arena_strndup(&arena, "ab", 10), "ab");
    assert_string_equal(arena_printf(&arena, "%s-%d", "a", 1), "a-1");
    assert_int_equal(strlen(arena_printf(&arena, "%20000d", 1)), 20000);
}

static void test_arena_refuses_a_size_that_overflows(UNUSED void **state) {
    CLEANUP(arena_done) Arena arena = {0};
    assert_null(arena_alloc(&arena, SIZE_MAX / 2 + 2, 2));
    assert_null(arena_alloc(&arena, SIZE_MAX, 1));
}

static void test_buffer_prints_every_length(UNUSED void **state) {
    CLEANUP(buffer_done) Buffer buffer = {0};
    for (int width = 1; width < 300; width++) {
        buffer_clear(&buffer);
        buffer_append_text(&buffer, "<");
        buffer_printf(&buffer, "%*d", width, 7);
        assert_int_equal(buffer.length, width + 1);
        assert_string_equal(buffer.data + width, "7");
    }
}

static void test_buffer_keeps_its_text_and_stays_failed(UNUSED void **state) {
    CLEANUP(buffer_done) Buffer buffer = {0};
    buffer_append(&buffer, "abc", 2);
    assert_null(buffer_reserve(&buffer, SIZE_MAX));
    buffer_append_text(&buffer, "x");
    buffer_printf(&buffer, "%d", 1);
    assert_true(buffer.failed);
    assert_string_equal(buffer.data, "ab");
    buffer_clear(&buffer);
    assert_false(buffer.failed);
    assert_string_equal(buffer.data, "");
}

static void test_name_map_finds_each_of_many(UNUSED void **state) {
    CLEANUP(arena_done) Arena arena = {0};
    CLEANUP(name_map_done) NameMap map = {0};
    assert_false(name_map_get(&map, "a", NULL));
    for (size_t i = 0; i < 2000; i++) {
        assert_int_equal(name_map_put(&map, arena_printf(&arena, "name%zu", i), i), 0);
        assert_false(name_map_get(&map, "NAME0", NULL));
    }
    for (size_t i = 0, index = 0; i < 2000; i++) {
        assert_true(name_map_get(&map, arena_printf(&arena, "name%zu", i), &index));
        assert_int_equal(index, i);
    }
}

static void test_name_map_forgets_only_what_is_removed(UNUSED void **state) {
    CLEANUP(name_map_done) NameMap map = {.name_size = sizeof(uint64_t)};
    uint64_t ids[1000];
    name_map_remove(&map, &(uint64_t){1});
    for (size_t i = 0; i < ARRAY_SIZE(ids); i++) {
        ids[i] = i;
        assert_int_equal(name_map_put(&map, &ids[i], i), 0);
    }
    for (size_t i = 0; i < ARRAY_SIZE(ids); i += 2)
        name_map_remove(&map, &ids[i]);
    assert_int_equal(map.n_names, ARRAY_SIZE(ids) / 2);
    for (size_t i = 0; i < ARRAY_SIZE(ids); i++)
        assert_int_equal(name_map_get(&map, &ids[i], NULL), i % 2);
}

static void test_name_map_replaces_in_any_case(UNUSED void **state) {
    CLEANUP(name_map_done) NameMap map = {.ignore_case = true};
    size_t index = 0;
    assert_int_equal(name_map_put(&map, "Cycles", 1), 0);
    assert_int_equal(name_map_put(&map, "CYCLES", 2), 0);
    assert_true(name_map_get(&map, "cycles", &index));
    assert_int_equal(index, 2);
    assert_int_equal(map.n_names, 1);
}

static void test_name_map_takes_ids(UNUSED void **state) {
    CLEANUP(name_map_done) NameMap map = {.name_size = sizeof(uint64_t)};
    uint64_t ids[100];
    for (size_t i = 0; i < ARRAY_SIZE(ids); i++) {
        ids[i] = (uint64_t)i << 24; /* As strings, they would all be empty. */
        assert_int_equal(name_map_put(&map, &ids[i], i), 0);
    }
    for (size_t i = 0, index = 0; i < ARRAY_SIZE(ids); i++) {
        assert_true(name_map_get(&map, &(uint64_t){ids[i]}, &index));
        assert_int_equal(index, i);
    }
}

static int fill(UNUSED const void *context, Error *error) {
    CLEANUP(arena_done) Arena arena = {0};
    CLEANUP(name_map_done) NameMap map = {0};
    CLEANUP(buffer_done) Buffer buffer = {0};
    for (size_t i = 0; i < 40; i++) {
        const char *name = arena_printf(&arena, "%zu", i);
        buffer_printf(&buffer, "%200zu", i);
        if (!name || name_map_put(&map, name, i) < 0)
            return error_out_of_memory(error);
    }
    return buffer.failed ? error_out_of_memory(error) : 0;
}

static void test_lack_of_memory_is_reported(UNUSED void **state) {
    assert_true(fail_each_allocation(fill, NULL) >= 10);
}

int main(void) {
    Suite suite = {0};
    ADD_TEST(&suite, test_arena_gives_zeroed_aligned_separate_memory);
    ADD_TEST(&suite, test_arena_copies_text);
    ADD_TEST(&suite, test_arena_refuses_a_size_that_overflows);
    ADD_TEST(&suite, test_buffer_prints_every_length);
    ADD_TEST(&suite, test_buffer_keeps_its_text_and_stays_failed);
    ADD_TEST(&suite, test_name_map_finds_each_of_many);
    ADD_TEST(&suite, test_name_map_forgets_only_what_is_removed);
    ADD_TEST(&suite, test_name_map_replaces_in_any_case);
    ADD_TEST(&suite, test_name_map_takes_ids);
    ADD_TEST(&suite, test_lack_of_memory_is_reported);
    return suite_run(&suite);
}
