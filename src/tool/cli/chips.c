/* airlift chips. */
#include <inttypes.h>

#include "cli.h"

void
command_chips(struct job *job, struct arguments *arguments)
{
   fail_if(arguments->batch.inputs.size, job, FAIL_USAGE,
           "`airlift chips` takes no input");

   json_t *chips = json_owned(job, json_array());
   struct chip chip;
   for (unsigned i = 0; chip_at(i, &chip); i++) {
      json_array_append_new(chips,
                            json_pack("{ss so ss}", "name", chip.name, "id",
                                      json_sprintf("0x%08" PRIx64, chip.id.chip_id),
                                      "mesa_name", chip.mesa_name));
   }

   if (arguments->json) {
      save_json(job, "-", chips);
      return;
   }
   foreach_element (row, chips) {
      printf("%-8s %-16s %s\n", text_at(row, "name"), text_at(row, "id"),
             text_at(row, "mesa_name"));
   }
}
