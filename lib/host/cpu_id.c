#include "host/cpu_id.h"

#include <ctype.h>
#include <inttypes.h>
#include <regex.h>
#include <stdio.h>
#include <string.h>

#include "base/integer.h"
#include "base/text.h"

#define MIDR_VARIANT_AND_REVISION UINT64_C(0x00f0000f)
#define MAX_VENDOR_LENGTH 24
#define MAX_PATTERN_LENGTH 256
#define MAX_PATTERN_GROWTH 1024

static bool is_midr(const char *text) {
    return strncasecmp(text, "0x", 2) == 0;
}

Vendor cpu_id_vendor(const char *text) {
    if (text_starts_with(text, "GenuineIntel-"))
        return VENDOR_INTEL;
    if (text_starts_with(text, "AuthenticAMD-") || text_starts_with(text, "HygonGenuine-"))
        return VENDOR_AMD;
    return is_midr(text) ? VENDOR_ARM : VENDOR_OTHER;
}

static void format_midr(uint64_t midr, CpuId *ret) {
    snprintf(ret->text, sizeof(ret->text), "0x%016" PRIx64, midr);
}

static bool take_field(const char **cursor, unsigned base, uint64_t *ret) {
    if (**cursor != '-')
        return false;
    ++*cursor;
    return integer_scan_digits(cursor, base, ret) && *ret <= UINT16_MAX;
}

static bool take_midr(const char **cursor, CpuId *ret) {
    uint64_t midr = 0;
    if (!integer_scan(cursor, 16, &midr) || midr > UINT32_MAX)
        return false;
    format_midr(midr, ret);
    return true;
}

static bool take_x86_id(const char **cursor, CpuId *ret) {
    static const char *const vendors[] = {"GenuineIntel", "AuthenticAMD", "HygonGenuine",
                                          "CentaurHauls", "Shanghai"};
    const char *vendor = *cursor;
    size_t length = 0;
    while (isalnum((unsigned char)vendor[length]))
        length++;
    if (length == 0 || length > MAX_VENDOR_LENGTH)
        return false;
    *cursor += length;
    for (size_t i = 0; i < ARRAY_SIZE(vendors); i++)
        if (strlen(vendors[i]) == length && strncasecmp(vendor, vendors[i], length) == 0)
            vendor = vendors[i];

    uint64_t family = 0, model = 0, stepping = 0;
    if (!take_field(cursor, 10, &family) || !take_field(cursor, 16, &model) || model > UINT8_MAX)
        return false;
    size_t used = (size_t)snprintf(ret->text, sizeof(ret->text), "%.*s-%" PRIu64 "-%" PRIX64,
                                   (int)length, vendor, family, model);
    if (**cursor != '-')
        return true;
    if (!take_field(cursor, 16, &stepping))
        return false;
    snprintf(ret->text + used, sizeof(ret->text) - used, "-%" PRIX64, stepping);
    return true;
}

int cpu_id_parse(const char *text, CpuId *ret, Error *error) {
    static const char blanks[] = " \t\r\n";
    const char *cursor = text + strspn(text, blanks);
    CpuId id = {0};
    bool valid = is_midr(cursor) ? take_midr(&cursor, &id) : take_x86_id(&cursor, &id);
    if (!valid || cursor[strspn(cursor, blanks)] != '\0')
        return error_set(error, -EINVAL, NO_ORIGIN,
                         "'%.100s' is not a CPU ID; write vendor, family, model in hex and perhaps "
                         "stepping, as in GenuineIntel-6-55-4 or AuthenticAMD-25-1, or an Arm "
                         "MIDR such as 0x410fd0c0",
                         text);
    *ret = id;
    return 0;
}

/* regcomp() copies whatever is repeated, so a few nested repeats take it gigabytes. Stacked
 * anchors and back references take it as long. */
static bool is_cheap_to_compile(const char *pattern) {
    if (strlen(pattern) > MAX_PATTERN_LENGTH || strchr(pattern, '\\'))
        return false;
    uint64_t growth = 1;
    for (const char *c = pattern; *c && growth <= MAX_PATTERN_GROWTH; c++) {
        if (strchr("+*?^$", *c))
            growth *= 2;
        if (*c != '{')
            continue;
        char *end = NULL;
        uint64_t bound = strtoull(c + 1, &end, 10);
        if (*end == ',')
            bound = MAX(bound, strtoull(end + 1, NULL, 10));
        growth *= MIN(bound, MAX_PATTERN_GROWTH) + 1;
    }
    return growth <= MAX_PATTERN_GROWTH;
}

static CpuId without_stepping(const CpuId *id) {
    CpuId model = *id;
    if (is_midr(id->text)) {
        format_midr(strtoull(id->text, NULL, 16) & ~MIDR_VARIANT_AND_REVISION, &model);
        return model;
    }
    unsigned n_dashes = 0;
    for (char *c = model.text; *c; c++)
        if (*c == '-' && ++n_dashes == 3)
            *c = '\0';
    return model;
}

/* As people write it: without the upper half, which is zero. */
static CpuId short_midr(const CpuId *id) {
    CpuId brief;
    snprintf(brief.text, sizeof(brief.text), "0x%08llx", strtoull(id->text, NULL, 16));
    return brief;
}

/* POSIX gives the longest of the leftmost matches, so a match of the whole is never missed. */
static int matches_whole(const regex_t *regex, const char *text) {
    regmatch_t match;
    errno = 0;
    if (regexec(regex, text, 1, &match, 0) != 0)
        return errno == ENOMEM ? -ENOMEM : 0; /* glibc reports every failure as REG_NOMATCH. */
    return match.rm_so == 0 && text[match.rm_eo] == '\0';
}

static int compile(const char *pattern, regex_t *ret, Error *error) {
    static const char remedy[] = "write a pattern such as GenuineIntel-6-(96|9C)";
    if (!is_cheap_to_compile(pattern))
        return error_set(error, -EINVAL, NO_ORIGIN,
                         "the CPU pattern '%.100s' is too long, or has a backslash or too many "
                         "repeats and anchors; %s, which needs no ^ or $",
                         pattern, remedy);

    int code = regcomp(ret, pattern, REG_EXTENDED | REG_ICASE);
    if (code == REG_ESPACE)
        return error_out_of_memory(error);
    if (code != 0) {
        char reason[128];
        regerror(code, ret, reason, sizeof(reason));
        return error_set(error, -EINVAL, NO_ORIGIN, "bad CPU pattern '%s': %s; %s", pattern, reason,
                         remedy);
    }
    return 0;
}

int pattern_matches(const char *pattern, const char *text, Error *error) {
    regex_t regex;
    int r = compile(pattern, &regex, error);
    if (r < 0)
        return r;
    r = matches_whole(&regex, text);
    regfree(&regex);
    return r < 0 ? error_out_of_memory(error) : r;
}

int cpu_id_matches(const CpuId *id, const char *pattern, Error *error) {
    regex_t regex;
    int r = compile(pattern, &regex, error);
    if (r < 0)
        return r;
    CpuId model = without_stepping(id);
    const CpuId spellings[] = {model, *id, short_midr(&model), short_midr(id)};
    size_t n_spellings = is_midr(id->text) ? 4 : 2;
    for (size_t i = 0; r == 0 && i < n_spellings; i++)
        r = matches_whole(&regex, spellings[i].text);
    regfree(&regex);
    return r < 0 ? error_out_of_memory(error) : r;
}
