/* "POSIX Jobserver Interaction" in the GNU Make manual. Each job beyond the first needs
 * a byte from a pipe, and puts the same byte back.
 */
#include "jobserver.h"

#include <fcntl.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "file.h"
#include "guard.h"
#include "text.h"

#define OPTION "--jobserver-auth="

/* Opening the pipe anew lets us read without blocking, and leaves Make's end as it is.
 * A rule without `+` gets the numbers but not the pipe, so they may mean something else.
 */
static int
open_pipe(void *context, const char *value)
{
   const char *path;
   if (text_starts_with(value, "fifo:")) {
      path = value + strlen("fifo:");
   } else {
      char *comma;
      path = ralloc_asprintf(context, "/proc/self/fd/%ld", strtol(value, &comma, 10));
      if (*comma != ',' ||
          !is_same_file(path, ralloc_asprintf(context, "/proc/self/fd/%s", comma + 1)))
         return -1;
   }

   struct stat status;
   if (stat(path, &status) != 0 || !S_ISFIFO(status.st_mode))
      return -1;
   return open(path, O_RDWR | O_NONBLOCK | O_CLOEXEC);
}

void
jobserver_open(void *context, struct jobserver *server)
{
   *server = (struct jobserver){.fd = -1};
   util_dynarray_init(&server->tokens, context);

   const char *value = nullptr; /* the last one counts */
   for (const char *rest = getenv("MAKEFLAGS"); rest && (rest = strstr(rest, OPTION));)
      value = rest += strlen(OPTION);

   if (value) {
      server->present = true;
      server->fd =
         open_pipe(context, ralloc_strndup(context, value, strcspn(value, " ")));
   }
}

bool
jobserver_take(struct jobserver *server)
{
   char token;
   if (server->fd < 0 || !read_fully(server->fd, &token, 1))
      return false;

   util_dynarray_append(&server->tokens, token);
   return true;
}

void
jobserver_keep(struct jobserver *server, unsigned count)
{
   while (server->tokens.size > count)
      write_fully(server->fd, util_dynarray_pop_ptr(&server->tokens, char), 1);
}

void
jobserver_close(struct jobserver *server)
{
   jobserver_keep(server, 0);
   if (server->fd >= 0)
      close(server->fd);
}
