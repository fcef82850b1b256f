/* Prints each row of the intrinsic tables: its name, and the code that refuses it, if
 * any. */
#include "frontend.h"

int
main(void)
{
   for (const struct intrinsic *const *const *family = intrinsic_families; *family;
        family++) {
      for (const struct intrinsic *const *table = *family; *table; table++) {
         for (const struct intrinsic *row = *table; row->name; row++)
            if (strncmp(row->name, "airlift.", strlen("airlift.")) != 0)
               printf("%s %s\n", row->name,
                      row->lane || row->emit ? "" : failure_info[row->data].code);
      }
   }
   return 0;
}
