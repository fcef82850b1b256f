#include "chip.h"

#include <ctype.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "util/macros.h"

/* Mesa has no call that lists its catalogue, so we compile the table ourselves. */
struct fd_dev_rec {
   struct fd_dev_id id;
   const char *name;
   const struct fd_dev_info *info;
};

/* The header defines a function too, which Mesa has already. */
#define fd_dev_info_apply_dbg_options chip_unused_debug_options
#include "freedreno_devices.h"

/* "FD740" is a740, "FDA32" is a32, and "Adreno X1-85" is x1-85. */
static void
short_name(const char *mesa_name, char *name, size_t size)
{
   const char *last_word = strrchr(mesa_name, ' ');
   const char *model = last_word ? last_word + 1 : mesa_name + strlen("FD");

   snprintf(name, size, "%s%s", isdigit(*model) ? "a" : "", model);
   for (char *c = name; *c; c++)
      *c = (char)tolower(*c);
}

bool
chip_at(unsigned index, struct chip *chip)
{
   for (unsigned i = 0, skipped = 0; i < ARRAY_SIZE(fd_dev_recs); i++) {
      const struct fd_dev_rec *record = &fd_dev_recs[i];
      if (record->info->chip != a7xx.number || skipped++ < index)
         continue;

      *chip = (struct chip){
         .index = index,
         .mesa_name = record->name,
         .id = record->id,
         .info = record->info,
         .generation = &a7xx,
      };
      short_name(record->name, chip->name, sizeof(chip->name));
      return true;
   }
   return false;
}

bool
chip_find(const char *name_or_id, struct chip *chip)
{
   char *end;
   uint64_t id = strtoull(name_or_id, &end, 16);
   bool is_id = strncasecmp(name_or_id, "0x", 2) == 0 && *end == '\0';

   /* An entry with a gpu_id is there for old kernels, and has a made-up chip id. */
   for (unsigned i = 0; chip_at(i, chip); i++) {
      if (is_id ? chip->id.chip_id == id
                : !chip->id.gpu_id && strcasecmp(chip->name, name_or_id) == 0)
         return true;
   }
   return false;
}

/* With an odd number of vec4, the first two A7xx generations sometimes deliver garbage
 * (QCTDD08049535). Mesa 26.3 has no entry for that, but the same chips have another.
 */
unsigned
chip_padded_varyings(const struct chip *chip, unsigned components)
{
   bool is_odd = DIV_ROUND_UP(components, 4) % 2;
   return components +
          (is_odd && FD_QUIRK(chip->info, QCTDD08517960_fs_constlen) ? 4 : 0);
}
