#include "vendor_source.h"

#include <fcntl.h>
#include <limits.h>

#include "base/text.h"
#include "catalog/sources/vendor.h"
#include "fuzz.h"
#include "support/scratch.h"

static char *folder;
static char input_path[PATH_MAX];
static int input_fd = -1;

static void remove_folder(void) {
    scratch_free(folder);
}

static void make_folder(const VendorSource *source) {
    folder = scratch_new();
    REQUIRE(atexit(remove_folder) == 0);
    for (size_t i = 0; i < ARRAY_SIZE(source->other_files) && source->other_files[i].path; i++)
        scratch_write(folder, source->other_files[i].text, "%s", source->other_files[i].path);
    scratch_write(folder, "", "%s", source->input_path);
    snprintf(input_path, sizeof(input_path), "%s/%s", folder, source->input_path);
    input_fd = open(input_path, O_WRONLY | O_CLOEXEC);
    REQUIRE(input_fd >= 0);
}

static int check_event(const VendorEvent *event, UNUSED void *userdata, UNUSED Error *error) {
    const char *texts[] = {event->name, event->description, event->errata, event->successor};
    for (size_t i = 0; i < ARRAY_SIZE(texts); i++)
        REQUIRE(!texts[i] || strlen(texts[i]) > 0);
    REQUIRE(event->name && strcmp(event->file, input_path) == 0);
    REQUIRE(!event->pmu_name || strcmp(event->pmu_name, "cpu_core") == 0 ||
            strcmp(event->pmu_name, "cpu_atom") == 0);
    REQUIRE(!event->successor || event->deprecated);
    REQUIRE(!event->unusable || text_starts_with(event->unusable, strrchr(input_path, '/') + 1));
    return 0;
}

static int check_uncore_event(const VendorEvent *event, UNUSED void *userdata,
                              UNUSED Error *error) {
    REQUIRE(event->name && strlen(event->pmu_name) > 0);
    REQUIRE(event->unusable || strchr(event->terms, '='));
    return 0;
}

const char *fuzz_write_source(const VendorSource *source, const uint8_t *data, size_t size,
                              CpuId *ret_cpu_id) {
    if (!folder)
        make_folder(source);
    REQUIRE(pwrite(input_fd, data, size, 0) == (ssize_t)size);
    REQUIRE(ftruncate(input_fd, (off_t)size) == 0);
    const char *id_text = source->cpu_ids[size % ARRAY_SIZE(source->cpu_ids)];
    REQUIRE(cpu_id_parse(id_text, ret_cpu_id, &(Error){0}) == 0);
    return input_path;
}

void fuzz_vendor_source(const VendorSource *source, const uint8_t *data, size_t size) {
    CLEANUP(buffer_done) Buffer warnings = {0};
    CpuId cpu_id;
    Error error = {0};
    fuzz_write_source(source, data, size, &cpu_id);
    int r = vendor_read(input_path, &cpu_id, check_event, NULL, &warnings, &error);
    if (fuzz_accepted(r, &error, input_path))
        REQUIRE(!warnings.data || utf8_is_valid(warnings.data));
    r = vendor_read_uncore(input_path, &cpu_id, check_uncore_event, NULL, &error);
    fuzz_accepted(r, &error, input_path);
}
