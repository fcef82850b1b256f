/* A client of libairlift-runtime.
 *
 *    archives FILE                       lists "NAME\tVARIANT\tHASH"
 *    archives FILE NAME GAIN THREADS     finds a program; "-" and 0 leave those two out
 */
#include "airlift/runtime.h"
#include "support.h"

int
main(int argc, char **argv)
{
   size_t size;
   void *contents = read_whole(argv[1], &size);
   struct airlift_error error;
   struct airlift_archive *archive = airlift_archive_open(contents, size, &error);
   free(contents);

   char result[1100];
   if (!archive) {
      spell_result(result, nullptr, &error);
      puts(result);
   } else if (argc == 5) {
      uint32_t gain = strtoul(argv[3], nullptr, 10);
      struct airlift_query query = {
         argv[2],
         &(struct airlift_value){"gain", 0, &gain, sizeof(gain)},
         *argv[3] != '-',
         {strtoul(argv[4], nullptr, 10), 1, 1},
      };
      spell_result(result, airlift_archive_find(archive, &query, &error), &error);
      puts(result);
   } else {
      const struct airlift_entry *entry;
      for (size_t i = 0; (entry = airlift_archive_entry(archive, i)); i++) {
         spell_result(result, entry->program, &error);
         printf("%s\t%s\t%s\n", entry->program->name, entry->variant, result);
      }
   }
   airlift_archive_close(archive);
}
