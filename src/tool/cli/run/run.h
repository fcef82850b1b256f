/* `airlift run`: the simulator, on files. */
#pragma once

#include "util/u_dynarray.h"
#include "util/u_math.h"

#include "file.h"
#include "json.h"
#include "raster.h"
#include "reader.h"
#include "text.h"

#define STAGE_COUNT (AIRLIFT_KERNEL + 1)
#define ALL_STAGES BITFIELD_MASK(STAGE_COUNT)

enum resource_kind {
   RESOURCE_BUFFER,
   RESOURCE_TEXTURE,
   RESOURCE_SAMPLER,
   RESOURCE_THREADGROUP_MEMORY,
};

/* What one option binds. */
struct resource {
   enum resource_kind kind;
   unsigned index, stages;
   const char *name; /* "buffer0" or "vertex-buffer0" */

   uint8_t *data;
   size_t size;
   struct texture texture;
   struct sampler sampler;
   uint64_t handle; /* once it is bound */
};

struct loaded {
   struct sim *sim; /* nullptr if there is no function of this stage */
   const struct airlift_program *program;
};

struct run {
   struct job *job;
   const char *output;
   struct loaded functions[STAGE_COUNT];
   struct util_dynarray resources;
};

/* Writes NAME.EXTENSION in the output folder. */
void save_output(const struct run *run, const char *name, const char *extension,
                 struct bytes contents);

/* Options: words.c. Each gives an option's value as JSON, for a reader to check. */

/* A number if it spells one, else a string. */
struct reader read_word(struct job *job, const char *option, const char *text);

/* Up to three numbers with `separator` between them. The rest are 1. */
void read_extent(struct job *job, const char *option, const char *text, char separator,
                 unsigned most, unsigned extent[3]);

/* Takes `,KEY=VALUE` for any of `keys` off the end of `text`, and gives them as an
 * object. */
struct reader read_settings(struct job *job, const char *option, char *text,
                            const char *const *keys);

/* Resources: resources.c */

extern const char *const compare_names[];

void add_resource(struct run *run, enum resource_kind kind, const char *text);
void bind_resources(struct run *run);

/* These follow bind_resources(). */
void set_reference(struct run *run, const char *text);
void set_constant(struct run *run, const char *text);

/* The one for any of `stages`, or nullptr. */
struct resource *find_resource(struct run *run, enum resource_kind kind, unsigned stages,
                               unsigned index);

void save_resources(struct run *run);

/* Pictures: picture.c */

const struct texture_format *read_format(struct reader name, const char *missing);

/* Gives the texture zeroed data, or fails if it is past the limit. */
void allocate_texture(struct job *job, struct texture *texture);

/* `file` is a PNG, raw texels, or the word "zeros". */
struct texture load_texture(struct job *job, const char *file, struct reader settings);

/* NAME.bin and NAME.png. */
void save_texture(const struct run *run, const char *name, const struct texture *texture);

/* Drawing: draw.c */

/* Runs the draw that the file describes, and saves its targets. */
void draw_file(struct run *run, const char *path);
