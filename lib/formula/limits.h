/* How large a formula may be. Intel's largest has 34 KB and about 100 events. */
#pragma once

#define FORMULA_MAX_LENGTH 65536
#define FORMULA_MAX_DEPTH 128 /* Of parentheses and conditions. */
#define FORMULA_MAX_NAMES 256
/* Values and operations, with every metric that it refers to written out. */
#define FORMULA_MAX_STEPS 65536
/* A formula that is cut into several groups has an input for each group that counts an event. */
#define FORMULA_MAX_INPUTS 512
