/* Options' values as JSON, so that the checks and messages of a draw file serve them too.
 */
#include <errno.h>
#include <math.h>
#include <unistd.h>

#include "run.h"

static json_t *
word_json(const char *text)
{
   char *end;

   errno = 0;
   json_int_t integer = strtoll(text, &end, text_starts_with(text, "0x") ? 16 : 10);
   if (*text && !*end && !errno)
      return json_integer(integer);

   double real = strtod(text, &end);
   return *text && !*end && isfinite(real) ? json_real(real) : text_json(text);
}

struct reader
read_word(struct job *job, const char *option, const char *text)
{
   return reader_open(job, FAIL_USAGE, ralloc_asprintf(job, "%s: '%s'", option, text),
                      json_owned(job, word_json(text)));
}

void
read_extent(struct job *job, const char *option, const char *text, char separator,
            unsigned most, unsigned extent[3])
{
   char *rest = ralloc_strdup(job, text), separators[] = {separator, '\0'};

   for (unsigned axis = 0; axis < 3; axis++)
      extent[axis] =
         rest ? reader_integer(read_word(job, option, strsep(&rest, separators)), 1, most)
              : 1;
   fail_if(rest, job, FAIL_USAGE, "%s: '%s' has more than three numbers", option, text);
}

struct reader
read_settings(struct job *job, const char *option, char *text, const char *const *keys)
{
   json_t *settings = json_owned(job, json_object());

   /* A file's name may have commas too. */
   for (char *comma, *equals; (comma = strrchr(text, ',')) &&
                              (equals = strchr(comma, '=')) && access(text, F_OK) != 0;) {
      *comma = *equals = '\0';
      json_object_set_new(settings, text_printable(job, comma + 1),
                          word_json(equals + 1));
   }

   struct reader reader = reader_open(job, FAIL_USAGE, option, settings);
   reader_allow_keys(reader, keys);
   return reader;
}
