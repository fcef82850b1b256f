/* The parts of a description. docs/abi.md says what each key means. */
#pragma once

#include "ir3/ir3_shader.h"

#include "airlift/graphics.h"

json_t *describe_program(const struct shader *shader, const struct ir3_shader_variant *v,
                         struct extent code);
json_t *describe_statistics(const struct ir3_shader_variant *v, struct extent code);

/* These add their keys to the description. */
void describe_resources(struct job *job, json_t *description, const struct shader *shader,
                        const struct binary *binary);
void describe_stage(json_t *description, const struct shader *shader,
                    const struct ir3_shader_variant *v);

/* The name, type and presence of an argument or output. */
json_t *describe_binding(const struct binding *binding);

/* A barycentric input's kind. */
const char *describe_barycentric(enum ir3_bary barycentric);

json_t *describe_words(const uint32_t *words, unsigned count);

static inline void
set_integer(json_t *object, const char *key, uint64_t value)
{
   json_object_set_new_nocheck(object, key, json_integer((json_int_t)value));
}

static inline void
set_boolean(json_t *object, const char *key, bool value)
{
   json_object_set_new_nocheck(object, key, json_boolean(value));
}

static inline void
set_string(json_t *object, const char *key, const char *value)
{
   json_object_set_new_nocheck(object, key, json_string(value));
}

/* Each returns what it added, which its parent owns. */

static inline json_t *
set_child(json_t *object, const char *key, json_t *child)
{
   json_object_set_new_nocheck(object, key, child);
   return child;
}

static inline json_t *
append(json_t *array, json_t *child)
{
   json_array_append_new(array, child);
   return child;
}
