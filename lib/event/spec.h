/* The syntax of one event, as perf writes it: NAME[:modifiers], or PMU/terms/[modifiers], where a
 * name may stand for the PMU. Pure. */
#pragma once

#include "config/config.h"
#include "event/event.h"

#define SPEC_MAX_TERMS 32
#define COUNTING_MODIFIERS "ukhGH"

typedef struct Term {
    const char *name;
    const char *value; /* NULL for a bare word: an alias, or a field that is set to 1. */
} Term;

/* Its texts point into itself, so it cannot be copied. */
typedef struct Spec {
    const char *pmu_name; /* NULL for a plain name. */
    const char *name;     /* NULL if one of the terms, or none, names the event. */
    const char *modifiers;
    const char *libpfm_pmu; /* What stands before "::", or NULL. */
    bool keeps_generic;     /* perf opens a generic event in this form by the kernel's number. */
    bool one_unit;          /* It is for only the first instance of its PMU. */
    size_t n_terms;
    Term terms[SPEC_MAX_TERMS];
    char text[CONFIG_MAX_SPEC_LENGTH + 1];
    char suffixes[CONFIG_MAX_SPEC_LENGTH + 1], letters[8]; /* Room for suffixes.c. */
} Spec;

/* Those that return int give 0, or -EINVAL with a message that has no origin. */

/* Splits the event @text into @spec. */
int spec_parse(const char *text, Spec *spec, Error *error);
/* Does the same for a @text that is only a list of terms, as an alias in sysfs is. */
int spec_parse_terms(const char *text, Spec *spec, Error *error);

/* Adds @term to @spec, and borrows its texts. */
int spec_add_term(Spec *spec, Term term, Error *error);
bool spec_has_term(const Spec *spec, const char *name);
/* Returns whether @term is one of perf's that say nothing about what is counted. */
bool term_is_neutral(const Term *term);
/* Returns whether @spec has terms beside the name of its event that may change the encoding. */
bool spec_adds_terms(const Spec *spec);

/* Sets the exclude bits of @encoding from the modifiers of @spec. */
int spec_apply_modifiers(const Spec *spec, Encoding *encoding, Error *error);
/* Returns whether @text has only letters that perf takes as modifiers. */
bool spec_is_modifier(const char *text);
/* Fails because @modifier is none that can be used here. */
int spec_refuse_modifier(const char *modifier, Error *error);
/* Reads the value of @term, which is decimal or 0x hex. A bare word has the value 1. */
int term_number(const Term *term, uint64_t *ret, Error *error);
/* Returns whether @text is perf's rNNN, and if so sets *ret_config to its code. */
bool spec_parse_raw(const char *text, uint64_t *ret_config);
