/* One case, in full: all that the simulator needs to run it. */
#pragma once

#include "util/u_dynarray.h"

#include "oracle.h"
#include "sim.h"

/* Every input and output lies in an area of bytes. Buffers and textures follow these. */
enum {
   AREA_INVOCATIONS, /* struct sim_vertex or struct sim_quad */
   AREA_BINNING,     /* the vertices again */
   AREA_VARYINGS,    /* of each vertex, or of each corner of each quad */
   AREA_RESOURCES,
};

struct area {
   const char *name; /* "buffer 2" */
   size_t size;
   uint8_t *before, *after;

   enum air_kind kind; /* AIR_BUFFER or AIR_TEXTURE, for a resource */
   unsigned number;    /* among those of its kind */
   unsigned start;     /* a buffer has an area for each piece that the code touches */
   struct texture texture;
};

enum binding_kind {
   BIND_BUFFER,
   BIND_TEXTURE,
   BIND_SAMPLER,
   BIND_THREADGROUP,
   BIND_ATTRIBUTE, /* only to notice two at one index */
};

struct trial_binding {
   enum binding_kind kind;
   unsigned index;
   uint64_t value; /* an address, a handle or a size */
};

struct trial_constant {
   unsigned index, size;
   uint8_t value[AIRLIFT_MAX_CONSTANT_BYTES];
};

/* A ralloc context for all that it points to. */
struct trial {
   enum air_stage stage;
   struct util_dynarray areas, samplers, bindings, constants, expectations;
   struct sim_options options;

   unsigned threads[3], threadgroup[3];
   struct sim_draw draw;
   unsigned invocations; /* vertices or quads */
};

/* What the original leaves at a place. */
struct expectation {
   const char *name; /* nullptr for memory */
   unsigned lane, component;
   unsigned area;
   struct leaf type;
   struct cell cell;
};

struct trial *trial_create(void *context, enum air_stage stage);

static inline struct area *
trial_area(const struct trial *trial, unsigned index)
{
   return util_dynarray_element(&trial->areas, struct area, index);
}

static inline unsigned
trial_area_count(const struct trial *trial)
{
   return util_dynarray_num_elements(&trial->areas, struct area);
}

/* Gives the area `size` zero bytes. */
void *area_allocate(struct trial *trial, struct area *area, size_t size);

/* Runs the machine code, which fills in each area's `after`. */
void trial_run(struct trial *trial, struct sim *sim);

/* The first expectation that the run did not meet, or nullptr. Memory for which there is
 * none must be as it was. This spoils `after` unless it finds one of the list.
 */
const struct expectation *trial_first_wrong(struct trial *trial);

/* nullptr if the run meets the expectation, or else what is wrong. */
char *trial_check(struct trial *trial, const struct expectation *expectation);

/* `wrong` is nullptr after a fault. Returns the path to give `airlift run --replay`. */
char *trial_save(struct job *job, const struct trial *trial,
                 const struct expectation *wrong, const char *folder);
