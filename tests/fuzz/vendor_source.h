/* Gives a fuzzer's input to vendor_read(), as a file in a temporary folder. */
#pragma once

#include <stddef.h>
#include <stdint.h>

#include "host/cpu_id.h"

typedef struct VendorSource {
    const char *input_path; /* Relative to the folder. */
    const char *cpu_ids[3]; /* The input's size chooses one. */
    struct {
        const char *path, *text;
    } other_files[2];
} VendorSource;

/* @source must be the same in every call. The first only writes the file, and returns its path. */
const char *fuzz_write_source(const VendorSource *source, const uint8_t *data, size_t size,
                              CpuId *ret_cpu_id);
void fuzz_vendor_source(const VendorSource *source, const uint8_t *data, size_t size);
