#include "workload/pod_names.h"

#include <dirent.h>
#include <errno.h>
#include <limits.h>
#include <stdio.h>
#include <string.h>

#include "base/container.h"
#include "base/macros.h"
#include "base/text.h"

#define SHORTEST_ID_PREFIX 6 /* Fewer digits could fit another container of the pod. */
#define GENERATED "bcdfghjklmnpqrstvwxz2456789" /* What Kubernetes makes random suffixes of. */
#define DIGITS "0123456789"

/* POD_NAMESPACE_CONTAINER-ID.log -> /var/log/pods/NAMESPACE_POD_UID/CONTAINER/N.log */
typedef struct Link {
    const char *namespace, *pod, *uid, *container;
    char id_prefix[65]; /* The link's name is cut at 255 bytes, and the ID comes last. */
} Link;

static char *cut_last_part(char *path) {
    char *slash = strrchr(path, '/');
    if (slash)
        *slash = '\0';
    return slash ? slash + 1 : NULL;
}

static bool parse_link(const char *name, char *target, Link *ret) {
    *ret = (Link){0};
    cut_last_part(target);
    ret->container = cut_last_part(target);
    char *folder = cut_last_part(target);
    ret->namespace = strsep(&folder, "_");
    ret->pod = strsep(&folder, "_");
    ret->uid = folder;
    if (!ret->container || !ret->namespace || !ret->pod || !ret->uid)
        return false;
    size_t id_start = strlen(ret->pod) + strlen(ret->namespace) + strlen(ret->container) + 3;
    if (id_start < strlen(name))
        sscanf(name + id_start, "%64[0-9a-f]", ret->id_prefix);
    return true;
}

static bool cut_suffix(char *pod, const char *letters, size_t shortest, size_t longest) {
    char *dash = strrchr(pod, '-');
    size_t length = dash ? strspn(dash + 1, letters) : 0;
    if (!dash || dash[1 + length] || length < shortest || length > longest)
        return false;
    *dash = '\0';
    return true;
}

/* Leaves the name of the Deployment, DaemonSet, CronJob or StatefulSet, which replicas share. */
static void cut_to_controller(char *pod) {
    if (!cut_suffix(pod, GENERATED, 5, 5))
        cut_suffix(pod, DIGITS, 1, 4);
    else if (!cut_suffix(pod, GENERATED, 7, 10))
        cut_suffix(pod, DIGITS, 8, 8);
}

static void apply_link(const Link *link, Identity *identity) {
    WorkloadName *name = &identity->name;
    if (strlen(link->id_prefix) >= SHORTEST_ID_PREFIX &&
        text_starts_with(identity->container_id, link->id_prefix))
        snprintf(name->k8s_container, sizeof(name->k8s_container), "%s", link->container);
    snprintf(name->k8s_namespace, sizeof(name->k8s_namespace), "%s", link->namespace);
    snprintf(name->k8s_pod, sizeof(name->k8s_pod), "%s", link->pod);

    char controller[sizeof(name->k8s_pod)];
    memcpy(controller, name->k8s_pod, sizeof(controller));
    cut_to_controller(controller);
    snprintf(name->name, sizeof(name->name), "%s/%.127s%s%s", name->k8s_namespace, controller,
             *name->k8s_container ? "/" : "", name->k8s_container);
}

bool pod_name_is_missing(const Identity *identity) {
    const WorkloadName *name = &identity->name;
    return *identity->pod_uid && !*(*identity->container_id ? name->k8s_container : name->k8s_pod);
}

static Unavailable explain(int code) {
    if (code == ENOENT)
        return (Unavailable){
            STATUS_UNSUPPORTED, "there is no /var/log/containers",
            remedy_here("have the kubelet keep its links there, and let this process see them",
                        "mount the node's at the same path, with a read-only hostPath volume in "
                        "the pod's spec")};
    if (code == EACCES)
        return (Unavailable){
            STATUS_DENIED, "this user may not list /var/log/containers",
            remedy_here(
                "give the folder the kubelet's mode, 0755",
                "give the node's folder the kubelet's mode, 0755, or add its group to "
                "supplementalGroups in the pod's spec; under SELinux, also set seLinuxOptions")};
    return (Unavailable){STATUS_ERROR, "/var/log/containers cannot be opened as a folder",
                         "it is tried again"};
}

Unavailable pod_names_read(const char *root, Identity *identities, size_t n_identities) {
    char text[PATH_MAX];
    snprintf(text, sizeof(text), "%s/var/log/containers", root);
    DIR *folder = opendir(text);
    if (!folder)
        return explain(errno);
    for (const struct dirent *entry; (entry = readdir(folder));) {
        ssize_t length = readlinkat(dirfd(folder), entry->d_name, text, sizeof(text) - 1);
        text[MAX(length, 0)] = '\0';
        Link link;
        if (!parse_link(entry->d_name, text, &link))
            continue;
        for (size_t i = 0; i < n_identities; i++)
            if (strcmp(identities[i].pod_uid, link.uid) == 0 && pod_name_is_missing(&identities[i]))
                apply_link(&link, &identities[i]);
    }
    closedir(folder);
    return (Unavailable){0};
}
