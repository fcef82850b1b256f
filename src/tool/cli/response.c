/* Response files, in the syntax of GCC and Clang: white space separates arguments, quotes
 * keep them together, and a backslash takes the next character as it is.
 */
#include <ctype.h>

#include "cli.h"

/* This also ends a file that names itself. */
#define MAX_DEPTH 16

/* Unquotes the next word in place. Returns nullptr at the end. */
static char *
next_word(struct job *job, const char *path, char **rest)
{
   char *from = *rest + strspn(*rest, " \t\r\n\v\f");
   char *word = from;
   char *to = from;
   char quote = 0;
   if (!*from)
      return nullptr;

   for (; *from && (quote || !isspace((uint8_t)*from)); from++) {
      if (*from == '\\' && quote != '\'' && from[1])
         *to++ = *++from;
      else if (*from == quote)
         quote = 0;
      else if (!quote && (*from == '"' || *from == '\''))
         quote = *from;
      else
         *to++ = *from;
   }
   fail_if(quote, job, FAIL_USAGE, "%s has a %c that is never closed", path, quote);

   *rest = *from ? from + 1 : from;
   *to = '\0';
   return word;
}

static void
expand(struct job *job, char *word, unsigned depth, struct util_dynarray *words,
       struct util_dynarray *files)
{
   if (word[0] != '@' || !word[1]) {
      util_dynarray_append(words, word);
      return;
   }

   char *path = word + 1;
   fail_if(depth == MAX_DEPTH, job, FAIL_USAGE, "@%s is nested more than %d deep", path,
           MAX_DEPTH);
   util_dynarray_append(files, path);

   char *rest = (char *)text_decode(job, file_read(job, path)).data;
   while ((word = next_word(job, path, &rest)))
      expand(job, word, depth + 1, words, files);
}

void
expand_arguments(struct job *job, int argc, char **argv, struct util_dynarray *words,
                 struct util_dynarray *files)
{
   util_dynarray_append(words, argv[0]);
   for (int i = 1; i < argc; i++)
      expand(job, argv[i], 0, words, files);
}
