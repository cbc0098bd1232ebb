/* Private to this folder: answers to what a formula asks about the host, such as #SMT_on. */
#pragma once

#include "formula/draft.h"
#include "host/topology.h"
#include "metric/builder_state.h"

/* Returns the facts of host/topology.h that hold. An x86 CPU elsewhere is taken to have SMT. */
unsigned questions_find_facts(const Builder *builder);
/* Returns whether any of @facts holds, and notes that the metric being defined rests on them. */
bool questions_ask(Builder *builder, unsigned facts);
/* Returns whether each scope holds all threads of its cores, of the kind @kind. */
bool questions_scopes_have_whole_cores(Builder *builder, size_t kind);

/* Sets *ret to the answer on the kind of core @kind, for #SMT_on, #core_wide, #has_pmem, #slots and
 * strcmp_cpuid_str(). Any other leaf stays as it is. Returns 0, or -ENOENT if the host does not
 * tell, or -EINVAL. */
int questions_answer(Builder *builder, size_t kind, FormulaDraft *draft, Operation operation,
                     const char *name, Part *ret);
