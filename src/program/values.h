/* Function constants' values, as the compiler and the run time are given them. */
#pragma once

#include "airlift/program.h"
#include "job.h"

/* The bytes of the last value that names the constant, or nullptr if none does. Fails
 * with FAIL_USAGE if it has another size.
 */
const void *value_of_constant(struct job *job, const struct airlift_constant *constant,
                              const struct airlift_value *values, size_t count);
