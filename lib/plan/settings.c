#include "plan/settings.h"

#include "config/copy.h"

static int copy_texts(Settings *settings, Arena *arena) {
    if (config_copy_cgroups(&settings->cgroups, arena) < 0)
        return -ENOMEM;
    if (!settings->config_path)
        return 0;
    settings->config_path = arena_strdup(arena, settings->config_path);
    return settings->config_path ? 0 : -ENOMEM;
}

static int select_cpus(const Config *config, const Host *host, CpuSet *ret, Error *error) {
    *ret = config_selected_cpus(config, host);
    CpuSet existing = *ret;
    cpu_set_intersect(&existing, &host->present);
    if (cpu_set_count(&existing) > 0)
        return 0;
    CLEANUP(buffer_done) Buffer present = {0};
    cpu_set_format(&host->present, &present);
    if (present.failed)
        return error_out_of_memory(error);
    return error_set(error, -EINVAL, config->cpus_origin,
                     "'cpus' and 'exclude_cpus' leave no CPU of this host; select some of %s",
                     present.data);
}

int settings_from_config(const Config *config, const Host *host, Arena *arena, Settings *ret,
                         Error *error) {
    *ret = (Settings){
        .config_path = config->path,
        .aggregate = config->aggregate,
        .slice_ns = config->slice_ns,
        .window_ns = config->window_ns,
        .slice_is_set = config->slice_is_set,
        .window_is_set = config->window_is_set,
        .correction = config->correction,
        .duty = config->duty,
        .guests = config->guests,
        .cgroups = config->cgroups,
    };
    if (copy_texts(ret, arena) < 0)
        return error_out_of_memory(error);
    return host ? select_cpus(config, host, &ret->selected, error) : 0;
}
