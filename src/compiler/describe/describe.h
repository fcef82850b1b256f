/* Fills in a program from what the phases have left. docs/abi.md explains each field. */
#pragma once

#include "backend.h"

struct airlift_program *describe(struct job *job, const struct shader *shader,
                                 const struct descriptor_use *descriptors,
                                 const struct binary *binary);

/* For the files of this folder. */

struct describing {
   struct job *job;
   const struct shader *shader;
   const struct descriptor_use *descriptors;
   const struct binary *binary;
   struct airlift_program *program;
};

/* A new, zeroed item at the end of one of the program's lists. */
#define APPEND(d, list)                                                          \
   ({                                                                            \
      auto grown = &(list);                                                      \
      grown->items =                                                             \
         rerzalloc_array_size((d)->program, grown->items, sizeof(*grown->items), \
                              grown->count, grown->count + 1);                   \
      &grown->items[grown->count++];                                             \
   })

struct airlift_code describe_code(const struct describing *d,
                                  const struct ir3_shader_variant *v,
                                  struct extent extent);
struct airlift_stats describe_statistics(const struct ir3_info *info);
enum airlift_port_kind describe_barycentric(enum ir3_bary barycentric);
void describe_resources(const struct describing *d);
void describe_stage(const struct describing *d);

static inline struct airlift_declaration
describe_binding(const struct binding *binding)
{
   return (struct airlift_declaration){binding->variable->name,
                                       binding->variable->type_name, binding->presence};
}
