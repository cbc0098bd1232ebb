/* Private to this folder: answers to what a formula asks about the host, such as #SMT_on. */
#pragma once

#include "formula/draft.h"
#include "metric/builder.h"

/* Returns whether some core has a second thread online. An x86 CPU elsewhere is taken to. */
bool questions_smt_is_on(const Builder *builder);
/* Returns whether each scope holds all threads of its cores. */
bool questions_scopes_have_whole_cores(const Builder *builder);

/* Sets *ret to the answer on the kind of core @kind, for #SMT_on, #core_wide, #has_pmem, #slots and
 * strcmp_cpuid_str(). Any other leaf stays as it is. Returns 0, or -ENOENT if the host does not
 * tell, or -EINVAL. */
int questions_answer(Builder *builder, size_t kind, FormulaDraft *draft, Operation operation,
                     const char *name, Part *ret);
