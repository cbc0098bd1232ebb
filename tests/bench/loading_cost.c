/* usage: loading_cost CPU CONFIG [FILE...]
 *
 * Does what the daemon does with CONFIG before it opens anything, for that CPU. Prints the CPU
 * seconds, then in MiB the peak of the RSS and what has been added to the private memory for good,
 * and last the CPU seconds that cJSON takes only to parse the FILEs. */
#include <cJSON.h>
#include <malloc.h>
#include <stdio.h>
#include <string.h>

#include "base/file.h"
#include "bench/measure.h"
#include "config/load.h"

static double status_mib(const char *field) {
    char status[8192];
    file_read_value(status, sizeof(status), "/proc/self/status");
    const char *line = strstr(status, field);
    if (!line)
        give_up(field, "is not in /proc/self/status");
    return strtod(line + strlen(field), NULL) / 1024;
}

static double seconds_to_parse(char **paths) {
    uint64_t start_ns = thread_cpu_ns();
    for (; *paths; paths++) {
        CLEANUP(buffer_done) Buffer text = {0};
        Error error;
        if (file_read(*paths, SIZE_MAX / 2, &text, &error) < 0)
            give_up(*paths, error.message);
        cJSON_Delete(cJSON_ParseWithLength(text.data, text.length));
    }
    return ns_to_seconds(thread_cpu_ns() - start_ns);
}

int main(int argc, char **argv) {
    if (argc < 3)
        give_up("usage", "loading_cost CPU CONFIG [FILE...]");
    CpuId cpu_id;
    Error error;
    Config *config = NULL;
    CLEANUP(collector_free) Collector *collector = NULL;
    double before_mib = status_mib("RssAnon:");
    uint64_t start_ns = thread_cpu_ns();
    if (cpu_id_parse(argv[1], &cpu_id, &error) < 0 ||
        config_load(argv[2], NULL, &config, &error) < 0 ||
        collector_new(config, &(CollectorOptions){.root = "", .cpu_id = &cpu_id}, &collector,
                      &error) < 0)
        give_up(argv[2], error.message);
    config_free(config);
    malloc_trim(0);
    double seconds = ns_to_seconds(thread_cpu_ns() - start_ns);
    printf("%f %f %f ", seconds, status_mib("VmHWM:"), status_mib("RssAnon:") - before_mib);
    printf("%f\n", seconds_to_parse(argv + 3));
    return 0;
}
