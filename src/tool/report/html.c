/* page.html with the report inside it. The page's own script does the rest. */
#include "private.h"

#define PLACEHOLDER "@REPORT@"

static const unsigned char page_bytes[] = {
#embed "page.html" suffix(, 0)
};

/* In JSON a `<` can only be within a string, so it can be escaped, and then no name can
 * end the script element.
 */
static int
put_json(const char *text, size_t size, void *file)
{
   for (size_t i = 0; i < size; i++) {
      if (text[i] == '<')
         fputs("\\u003c", file);
      else
         fputc_unlocked(text[i], file);
   }
   return 0;
}

struct bytes
report_html(struct job *job, const json_t *report)
{
   const char *page = (const char *)page_bytes;
   const char *place = strstr(page, PLACEHOLDER);
   struct text_stream text;

   fwrite(page, 1, place - page, text_open(&text));
   json_dump_callback(report, put_json, text.file, JSON_COMPACT | JSON_REAL_PRECISION(6));
   fputs(place + strlen(PLACEHOLDER), text.file);
   return text_close(job, &text);
}
