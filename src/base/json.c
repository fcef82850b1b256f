#include "json.h"

#include "util/ralloc.h"

static void
release(void *holder)
{
   json_decref(*(json_t **)holder);
}

json_t *
json_owned(void *context, json_t *json)
{
   json_t **holder = ralloc(context, json_t *);
   *holder = json;
   ralloc_set_destructor(holder, release);
   return json;
}
