#include "catalog/table_rules.h"

#include <string.h>

#include "base/buffer.h"
#include "base/integer.h"
#include "host/x86.h"

/* Reads CODE, FIRST-LAST or BITS/MASK. A CODE above 0xff includes a umask. */
static bool parse_selector(const char *text, Rule *rule) {
    if (!integer_scan(&text, 10, &rule->first))
        return false;
    rule->last = rule->first;
    rule->mask = rule->first > X86_EVENT ? X86_EVENT | X86_UMASK : X86_EVENT;
    if (*text == '-' || *text == '/') {
        uint64_t *second = *text++ == '-' ? &rule->last : &rule->mask;
        if (!integer_scan(&text, 10, second))
            return false;
    }
    return !*text && rule->first <= rule->last && (rule->last & ~rule->mask) == 0;
}

void table_read_selector(Statement *statement, Rule *rule) {
    const char *word = statement_word(statement, "an event code");
    if (!parse_selector(word, rule))
        statement_fail(statement, "'%s' selects no events; write CODE, FIRST-LAST or BITS/MASK",
                       word);
}

static void add_rule(Core *core, Statement *statement, Rule rule) {
    if (statement_check_memory(statement,
                               ARRAY_RESERVE(core->rules, core->rules_capacity, core->n_rules + 1)))
        core->rules[core->n_rules++] = rule;
}

/* Adds @rule once for each selector that is left in @statement. */
static void add_rules(Core *core, Statement *statement, Rule rule) {
    do {
        table_read_selector(statement, &rule);
        add_rule(core, statement, rule);
    } while (statement_has_more(statement));
}

uint32_t table_read_counters(Statement *statement) {
    const char *word = statement_word(statement, "a list of counters");
    uint64_t first = 0, mask = 0;
    for (const char *text = word; integer_scan(&text, 10, &first); text++) {
        uint64_t last = first;
        if (*text == '-' && (text++, !integer_scan(&text, 10, &last)))
            break;
        if (first > last || last >= MAX_COUNTERS || (*text && *text != ','))
            break;
        mask |= BITS(first, last);
        if (!*text)
            return (uint32_t)mask;
    }
    statement_fail(statement, "'%s' is no list of counters; write it as 0-3 or 0,2,4", word);
    return 0;
}

static void read_pmu(CoreDraft *draft, Statement *statement) {
    const char *name = statement_word(statement, "a PMU");
    if (!draft->core->model.core_type) /* Else `core` has named it. */
        draft->core->model.pmu_name = name;
}

static void read_vendor_unit(CoreDraft *draft, Statement *statement) {
    draft->core->vendor_unit = statement_word(statement, "a PMU");
}

static void read_counters(CoreDraft *draft, Statement *statement) {
    uint64_t count = statement_number(statement, "the number of general counters");
    uint64_t without_smt = statement_accept(statement, "without_smt")
                               ? statement_number(statement, "their number without SMT")
                               : count;
    if (count == 0 || count > without_smt || without_smt > MAX_COUNTERS)
        statement_fail(statement, "a core has 1 to %d counters, and no fewer without SMT",
                       MAX_COUNTERS);
    draft->core->model.n_general = (unsigned)count;
    draft->core->model.n_general_without_smt = (unsigned)without_smt;
}

static void read_fixed(CoreDraft *draft, Statement *statement) {
    Rule rule = {.kind = RULE_FIXED, .constraint.fixed_mask = table_read_counters(statement)};
    rule.constraint.needs_slots = statement_accept(statement, "needs_slots");
    draft->core->model.fixed_mask |= rule.constraint.fixed_mask;
    add_rules(draft->core, statement, rule);
}

static void read_restrict(CoreDraft *draft, Statement *statement) {
    Rule rule = {.kind = RULE_COUNTERS, .constraint.general_mask = table_read_counters(statement)};
    rule.constraint.leaks_to_sibling = statement_accept(statement, "leaks_to_sibling");
    rule.constraint.needs_pair = statement_accept(statement, "needs_pair");
    add_rules(draft->core, statement, rule);
}

static uint16_t read_address(Statement *statement) {
    uint64_t address = statement_number(statement, "the MSR's address");
    if (address == 0 || address > UINT16_MAX)
        statement_fail(statement, "an MSR's address is 0x1 to 0xffff");
    return (uint16_t)address;
}

static void read_msr(CoreDraft *draft, Statement *statement) {
    Rule rule = {.kind = RULE_MSR, .constraint.extra_msr = read_address(statement)};
    rule.msr_mask = statement_number(statement, "the MSR's valid bits");
    add_rules(draft->core, statement, rule);
}

static void read_refuse_or_warn(CoreDraft *draft, Statement *statement) {
    Rule rule = {.kind = strcmp(statement->keyword, "warn") == 0 ? RULE_WARN : RULE_REFUSE};
    table_read_selector(statement, &rule);
    rule.text = statement_text(statement, "a reason");
    add_rule(draft->core, statement, rule);
}

static void read_warn_response(CoreDraft *draft, Statement *statement) {
    Rule rule = {.kind = RULE_WARN_RESPONSE, .mask = ~INTEL_OFFCORE_REQUESTS};
    rule.first = rule.last = statement_number(statement, "a response's bits");
    rule.text = statement_text(statement, "a reason");
    add_rule(draft->core, statement, rule);
}

static void read_offcore(CoreDraft *draft, Statement *statement) {
    uint64_t *codes = draft->core->model.offcore_code, *masks = draft->core->model.offcore_mask;
    draft->offcore_prefix = statement_word(statement, "a prefix for names");
    for (size_t msr = 0; msr < 2 || (msr < MAX_OFFCORE_MSRS && statement_has_more(statement));
         msr++) {
        codes[msr] = statement_number(statement, "an MSR's event code");
        masks[msr] = statement_number(statement, "an MSR's valid bits");
        /* The planner takes each value to fit one MSR or all. */
        if (msr >= 2 && (masks[msr] != masks[0] || masks[1] != masks[0]))
            statement_fail(statement, "more than two offcore MSRs must have the same valid bits");
    }
}

static void read_offcore_msrs(CoreDraft *draft, Statement *statement) {
    draft->core->model.offcore_address = read_address(statement);
    draft->core->model.offcore_field = statement_word(statement, "a format field");
}

static void read_stray_bits(CoreDraft *draft, Statement *statement) {
    draft->core->offcore_stray_bits = statement_number(statement, "a mask");
}

static void read_reads_config1(CoreDraft *draft, UNUSED Statement *statement) {
    draft->core->reads_config1 = true;
}

const Keyword table_rule_keywords[] = {
    {"pmu", read_pmu},
    {"vendor_unit", read_vendor_unit},
    {"counters", read_counters},
    {"fixed", read_fixed},
    {"restrict", read_restrict},
    {"msr", read_msr},
    {"refuse", read_refuse_or_warn},
    {"warn", read_refuse_or_warn},
    {"warn_response", read_warn_response},
    {"offcore", read_offcore},
    {"offcore_msrs", read_offcore_msrs},
    {"stray_bits", read_stray_bits},
    {"reads_config1", read_reads_config1},
    {0},
};
