#include "values.h"

#include <string.h>

#include "util/u_math.h"

const void *
value_of_constant(struct job *job, const struct airlift_constant *constant,
                  const struct airlift_value *values, size_t count)
{
   while (count-- > 0) {
      const struct airlift_value *value = &values[count];
      if (value->name ? strcmp(value->name, constant->name) != 0
                      : value->index != constant->index)
         continue;

      /* Metal pads a vector of three to four. */
      fail_if(
         !value->data || (value->size != constant->size_bytes &&
                          value->size != util_next_power_of_two(constant->size_bytes)),
         job, FAIL_USAGE, "function constant `%s` is a %s of %u bytes, and was given %zu",
         constant->name, constant->type, constant->size_bytes,
         value->data ? value->size : 0);
      return value->data;
   }
   return nullptr;
}
