/* Which paths are selected, by a pattern or by their shape, and what they are called. */
#include "support/suite.h"
#include "workload/glob.h"
#include "workload/shapes.h"

#define ID "0123456789abcdef0123456789abcdef0123456789abcdef0123456789abcdef"
#define SHORT "0123456789ab"
#define UID "5f2c1b9e-7d44-4a0b-9c53-0e6f1a2b3c4d"
#define SLICE "pod5f2c1b9e_7d44_4a0b_9c53_0e6f1a2b3c4d.slice"
#define BURSTABLE "/kubepods.slice/kubepods-burstable.slice/kubepods-burstable-" SLICE

static const struct GlobCase {
    const char *name, *path, *nearest; /* The name is the pattern. */
} globs[] = {
    {"/a/*.service", "/a/b.service/c/d", "/a/b.service"},
    {"/a/*.service", "/a/x.slice/b.service", ""},
    {"/a", "/ab", ""},
    {"/", "/a/b", "/"},
    {"/*", "/", "/"},
    {"/a/**/*.scope", "/a/b.scope", "/a/b.scope"},
    {"/a/**/*.scope", "/a/x/y/b.scope/z", "/a/x/y/b.scope"},
    {"/a/**/b", "/a/xb", ""},
    {"/a/**.scope", "/a/x/b.scope/c.scope/d", "/a/x/b.scope/c.scope"},
    {"/a/**", "/a", ""},
    {"/**/**/**/**/**/**/**/**/**/**/**/**/x", "/a/a/a/a/a/a/a/a/a/a/a/a/a/a/a/a/a/a/a/a/a/a", ""},
    {"/a?b", "/a/b", ""},
    {"/?[0-9][!x][[:alpha:]][]]", "/a1bc]", "/a1bc]"},
    {"/a[!x]b", "/a/b", ""},
    {"/*[", "/a[", "/a["},
    {"/*\\x2d*", "/a\\x2db", "/a\\x2db"},
    {"/{a,b}/*", "/a/c", ""},
};

static void test_a_pattern_finds_the_nearest_match(void **state) {
    const struct GlobCase *given = *state;
    assert_int_equal(glob_match_nearest(given->name, given->path), strlen(given->nearest));
}

/* The row's name is the workload's path. A row without a kind is no workload. */
static const struct ShapeCase {
    const char *name, *kind, *called;
} shapes[] = {
    {"/system.slice/cron.service", "service", "cron"},
    {"/system.slice/system-postgresql.slice/postgresql@15-main.service", "service",
     "postgresql@15-main"},
    {"/system.slice/a\\x2db\\x00\\xzz\\x2.service", "service", "a-b\\x00\\xzz\\x2"},
    {"/user.slice/user-1000.slice/user@1000.service", "service", "user@1000"},
    {"/kubepods/pod" UID "/" ID, "pod", SHORT},
    {"/kubepods/besteffort/pod" UID "/crio-" ID, "pod", SHORT},
    {BURSTABLE "/cri-containerd-" ID ".scope", "pod", SHORT},
    {BURSTABLE "/docker-" ID ".scope", "pod", SHORT},
    {"/kubepods.slice/kubepods-" SLICE "/crio-" ID ".scope", "pod", SHORT},
    {"/system.slice/containerd.service/kubepods-burstable-" SLICE ":cri-containerd:" ID, "pod",
     SHORT},
    {"/docker/" ID "/kubelet.slice/kubelet-kubepods.slice/kubelet-kubepods-" SLICE
     "/cri-containerd-" ID ".scope",
     "pod", SHORT},
    {"/system.slice/docker-" ID ".scope", "container", SHORT},
    {"/docker/" ID, "container", SHORT},
    {"/machine.slice/libpod-" ID ".scope", "container", SHORT},
    {"/user.slice/user-1.slice/user@1.service/user.slice/libpod-" ID ".scope", "container", SHORT},
    {"/system.slice/node7_slurmstepd.scope/job_4711", "job", "4711"},
    {"/system.slice/slurmstepd.scope/sEKNKTV3WPV500", "job", "sEKNKTV3WPV500"},
    {"/machine.slice/machine-qemu\\x2d12\\x2dweb\\x2d1.scope", "vm", "web-1"},
    {"/machine/qemu-3-web-1.libvirt-qemu", "vm", "web-1"},
    {.name = BURSTABLE "/crio-conmon-" ID ".scope"},
    {.name = "/machine.slice/libpod-conmon-" ID ".scope"},
    {.name = "/system.slice/slurmstepd.scope/system"},
    {.name = "/system.slice/docker-" ID "0.scope"},
    {.name = "/podcasts/" ID},
    {.name = "/user.slice/user-1000.slice/session-2.scope"},
    {.name = "/lxc.payload.a/system.slice/cron.service"},
    {.name = "/"},
};

static void test_a_workload_is_found_and_named(void **state) {
    const struct ShapeCase *given = *state;
    size_t length = given->kind ? strlen(given->name) : 0;
    assert_int_equal(shapes_match_nearest(given->name), length);
    if (!given->kind)
        return;
    CLEANUP(buffer_done) Buffer child = {0};
    buffer_printf(&child, "%s/system.slice/inner.service/0", given->name);
    assert_int_equal(shapes_match_nearest(child.data), length);

    Identity identity;
    shapes_identify(given->name, &identity);
    bool is_pod = strcmp(given->kind, "pod") == 0;
    assert_string_equal(manager_kind_name(identity.name.manager), given->kind);
    assert_string_equal(identity.name.name, given->called);
    assert_string_equal(identity.pod_uid, is_pod ? UID : "");
    assert_string_equal(identity.container_id, is_pod ? ID : "");
}

static const struct ShapeCase matched[] = {
    {"/", "other", "/"},
    {"/user.slice", "other", "user.slice"},
    {"/mine/a.service", "service", "a"},
    {"/kubepods.slice", "pod", "kubepods.slice"},
    {"/kubepods/pod" UID, "pod", "pod" UID},
};

static void test_what_only_a_pattern_selects_is_named_too(void **state) {
    const struct ShapeCase *given = *state;
    Identity identity;
    shapes_identify(given->name, &identity);
    assert_string_equal(manager_kind_name(identity.name.manager), given->kind);
    assert_string_equal(identity.name.name, given->called);
}

/* Trying each way to place three stars would take hours on this. */
static void test_a_name_that_nearly_fits_in_many_ways_is_refused(UNUSED void **state) {
    CLEANUP(buffer_done) Buffer path = {0};
    buffer_append_text(&path, "/kubepods");
    for (int i = 0; i < 10000; i++)
        buffer_append_text(&path, "-pod.slice:");
    assert_int_equal(shapes_match_nearest(path.data), 0);
    buffer_append_text(&path, ":" ID);
    assert_int_equal(shapes_match_nearest(path.data), path.length);
}

int main(void) {
    Suite suite = {0};
    ADD_ROWS(&suite, globs, test_a_pattern_finds_the_nearest_match);
    ADD_ROWS(&suite, shapes, test_a_workload_is_found_and_named);
    ADD_ROWS(&suite, matched, test_what_only_a_pattern_selects_is_named_too);
    ADD_TEST(&suite, test_a_name_that_nearly_fits_in_many_ways_is_refused);
    return suite_run(&suite);
}
