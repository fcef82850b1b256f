#pragma once

#include <jansson.h>

/* Makes a ralloc context own one reference to `json`, and returns `json`. */
json_t *json_owned(void *context, json_t *json);
