/* One line on the terminal, redrawn. Work is weighed by the size of its modules. */
#include "util/os_time.h"

#include "private.h"

#define QUIET_US 300000 /* a short run shows nothing */
#define REDRAW_US 100000
#define ERASE "\r\033[K"

void
progress_start(struct progress *progress)
{
   progress->start = os_time_get();
}

void
progress_draw(struct progress *progress)
{
   int64_t now = os_time_get();
   if (!progress->shown || now - progress->start < QUIET_US ||
       now - progress->last_drawn < REDRAW_US)
      return;

   double share = (double)(progress->weight_done + 1) / (double)(progress->weight + 1);
   double elapsed = (double)(now - progress->start) / 1e6;
   unsigned left = (unsigned)((elapsed * (1 - share) / share) + 0.5);

   fprintf(stderr, ERASE "%u of %u functions, %u not compiled, about %u:%02u left",
           progress->done, progress->count, progress->failed, left / 60, left % 60);
   progress->last_drawn = now;
}

void
progress_end(struct progress *progress)
{
   if (progress->last_drawn)
      fputs(ERASE, stderr);
}
