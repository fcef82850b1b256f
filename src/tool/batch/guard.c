#include "guard.h"

#include <sys/stat.h>

#include "text.h"

struct guard {
   struct set *inputs;  /* identities */
   struct set *outputs; /* paths */
};

char *
file_identity(void *context, const char *path)
{
   struct stat status;
   if (!path || stat(path, &status) != 0)
      return nullptr;
   return ralloc_asprintf(context, "%lx:%lx", status.st_dev, status.st_ino);
}

bool
is_same_file(const char *a, const char *b)
{
   struct stat x, y;
   return strcmp(a, b) == 0 || (stat(a, &x) == 0 && stat(b, &y) == 0 &&
                                x.st_dev == y.st_dev && x.st_ino == y.st_ino);
}

struct guard *
guard_create(void *context)
{
   struct guard *guard = ralloc(context, struct guard);
   *guard = (struct guard){string_set(guard), string_set(guard)};
   return guard;
}

void
guard_input(struct guard *guard, const char *path)
{
   const char *identity = file_identity(guard, path);
   if (identity)
      _mesa_set_add(guard->inputs, identity);
}

bool
guard_has_input(const struct guard *guard, const char *path)
{
   char *identity = file_identity(nullptr, path);
   bool found = identity && _mesa_set_search(guard->inputs, identity);
   ralloc_free(identity);
   return found;
}

void
guard_output(struct job *job, struct guard *guard, const char *path)
{
   bool repeated;
   _mesa_set_search_or_add(guard->outputs, path, &repeated);
   fail_if(repeated && strcmp(path, "/dev/null") != 0, job, FAIL_USAGE,
           "%s would be written twice", path);
   fail_if(guard_has_input(guard, path), job, FAIL_USAGE,
           "%s is an input, and would be overwritten", path);
}
