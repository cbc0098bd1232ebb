#include "catalog/table_events.h"

#include <ctype.h>
#include <string.h>

#include "base/integer.h"

static void put_event(CoreDraft *draft, Statement *statement, CatalogEvent event) {
    CatalogEvent *kept = ARENA_NEW(draft->arena, CatalogEvent, 1);
    if (!statement_check_memory(statement, kept))
        return;
    *kept = event;
    kept->source = CATALOG_BUILT_IN;
    statement_check_memory(statement, core_complete_event(draft->core, draft->arena, kept) == 0 &&
                                          core_put(draft->core, (CoreName){kept, kept}) == 0);
}

static CatalogEvent read_known_event(CoreDraft *draft, Statement *statement) {
    const char *name = statement_word(statement, "an event");
    const CoreName *known = core_find(draft->core, name);
    if (known)
        return *known->event;
    statement_fail(statement, "no event '%s' is defined above", name);
    return (CatalogEvent){0};
}

static CatalogEvent read_raw_event(Statement *statement) {
    CatalogEvent event = {0};
    const char *word = statement_word(statement, "an encoding");
    size_t length = strcspn(word, ":");
    const char *value = word[length] ? word + length + 1 : "0";
    if (!integer_parse(word, length, 10, &event.config) ||
        !integer_parse(value, strlen(value), 10, &event.config1))
        statement_fail(statement, "'%s' is no encoding; write CONFIG or CONFIG:CONFIG1", word);
    return event;
}

CatalogEvent table_read_encoding(CoreDraft *draft, Statement *statement) {
    CatalogEvent event = isdigit((unsigned char)*statement->rest)
                             ? read_raw_event(statement)
                             : read_known_event(draft, statement);
    statement_check_memory(statement, core_complete_event(draft->core, draft->arena, &event) == 0);
    if (event.unusable)
        statement_fail(statement, "%s", event.unusable);
    return event;
}

static void read_event(CoreDraft *draft, Statement *statement) {
    const char *name = statement_word(statement, "a name");
    CatalogEvent event = table_read_encoding(draft, statement);
    event.name = name;
    event.description = statement_text(statement, "a description");
    put_event(draft, statement, event);
}

static void read_deprecated(CoreDraft *draft, Statement *statement) {
    const char *name = statement_word(statement, "the old name");
    CatalogEvent event = read_known_event(draft, statement);
    event.deprecated = true;
    event.successor = event.name;
    event.name = name;
    put_event(draft, statement, event);
}

static void read_errata(CoreDraft *draft, Statement *statement) {
    CatalogEvent event = read_known_event(draft, statement);
    event.errata = statement_text(statement, "the errata's numbers");
    put_event(draft, statement, event);
}

static void read_except(CoreDraft *draft, Statement *statement) {
    CatalogEvent event = read_known_event(draft, statement);
    event.config1 = statement_number(statement, "an offcore value");
    put_event(draft, statement, event);
}

static void put_offcore_event(CoreDraft *draft, Statement *statement, const OffcorePart *request,
                              const OffcorePart *response) {
    const char *prefix = draft->offcore_prefix;
    CatalogEvent event = {
        .name = arena_printf(draft->arena, "%s.%s.%s", prefix, request->name, response->name),
        .description =
            arena_printf(draft->arena, "%s: %s.", request->description, response->description),
        .config = draft->core->model.offcore_code[0],
        .config1 = request->bits | response->bits,
        .deprecated = request->successor != NULL,
    };
    if (event.deprecated)
        event.successor =
            arena_printf(draft->arena, "%s.%s.%s", prefix, request->successor, response->name);
    statement_check_memory(statement, event.name && event.description &&
                                          (!event.deprecated || event.successor));
    put_event(draft, statement, event);
}

/* Each new part is paired with the parts before it, so their order does not matter. */
static void add_request(CoreDraft *draft, Statement *statement, OffcorePart request) {
    if (statement_check_repeats(statement, draft->n_requests))
        draft->requests[draft->n_requests++] = request;
    for (size_t i = 0; i < draft->n_responses; i++)
        put_offcore_event(draft, statement, &request, &draft->responses[i]);
}

static OffcorePart read_part(const CoreDraft *draft, Statement *statement) {
    OffcorePart part = {.name = statement_word(statement, "a name")};
    part.bits = statement_number(statement, "its bits");
    part.description = statement_text(statement, "a description");
    if (!draft->offcore_prefix)
        statement_fail(statement, "'offcore' must come first");
    return part;
}

static void read_request(CoreDraft *draft, Statement *statement) {
    add_request(draft, statement, read_part(draft, statement));
}

static void read_response(CoreDraft *draft, Statement *statement) {
    OffcorePart response = read_part(draft, statement);
    if (statement_check_repeats(statement, draft->n_responses))
        draft->responses[draft->n_responses++] = response;
    for (size_t i = 0; i < draft->n_requests; i++)
        put_offcore_event(draft, statement, &draft->requests[i], &response);
}

static void read_deprecated_request(CoreDraft *draft, Statement *statement) {
    const char *name = statement_word(statement, "the old name");
    const char *successor = statement_word(statement, "the new name");
    for (const OffcorePart *part = draft->requests; part < draft->requests + draft->n_requests;
         part++)
        if (strcmp(part->name, successor) == 0) {
            add_request(draft, statement,
                        (OffcorePart){name, part->description, part->bits, successor});
            return;
        }
    statement_fail(statement, "no request '%s' is defined above", successor);
}

static void read_alias(CoreDraft *draft, Statement *statement) {
    PmuAlias alias = {.name = statement_word(statement, "a name"), .scale = 1};
    alias.terms = statement_word(statement, "its terms");
    if (statement_has_more(statement))
        alias.scale = (double)statement_number(statement, "a scale");
    PmuSyntax *usual = &draft->core->model.usual;
    usual->aliases = draft->aliases =
        draft->aliases ?: ARENA_NEW(draft->arena, PmuAlias, STATEMENT_MAX_REPEATS);
    if (statement_check_memory(statement, draft->aliases) &&
        statement_check_repeats(statement, usual->n_aliases))
        draft->aliases[usual->n_aliases++] = alias;
}

const Keyword table_event_keywords[] = {
    {"event", read_event},
    {"deprecated", read_deprecated},
    {"errata", read_errata},
    {"alias", read_alias},
    {"request", read_request},
    {"response", read_response},
    {"except", read_except},
    {"deprecated_request", read_deprecated_request},
    {0},
};
