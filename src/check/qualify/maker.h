/* Turns a recipe into a trial, by running the original and giving it what it asks for. */
#pragma once

#include "airlift/program.h"

#include "recipe.h"
#include "trial.h"

/* The function under test. */
struct subject {
   struct job *job;
   const struct air_module *module;
   const struct air_entry *entry;
   const struct airlift_program *program;
   struct oracle *oracle;
   unsigned max_threads, free_threadgroup_bytes;
   bool shades_samples;
};

struct made_buffer {
   const struct air_variable *variable; /* nullptr behind a pointer without metadata */
   const char *name;
   uint64_t key;

   /* The knobs of its integers and its floats, once they have sources. */
   unsigned styles[2];
   sources_t style_sources[2];

   /* Elements are numbered as they are read, so other strides leave the data alike. */
   unsigned made;
};

/* What stands for one argument. */
struct made_argument {
   bool present;
   unsigned index;
   uint64_t *handles; /* of a resource */
   unsigned handle_count;
   unsigned varying;
   sources_t sources;
};

struct maker {
   const struct subject *subject;
   struct recipe *recipe;
   struct trial *trial;

   struct made_argument *arguments;
   struct made_buffer buffers[ORACLE_MAX_BUFFERS];
   unsigned buffer_count, texture_count;
   sources_t constant_sources;
   uint64_t steps; /* spent on making, in the oracle's unit */

   /* Kernels: the threadgroup that is running. */
   unsigned group[3], group_size[3];
   sources_t threadgroup_sources, grid_sources, axis_sources[3];

   /* The outcome. */
   enum oracle_fault fault;
   sources_t fault_sources;
   unsigned groups, outputs, sharp_outputs;
};

/* The maker belongs to its trial, which is complete only if there was no fault. */
struct maker *make_trial(const struct subject *subject, struct recipe *recipe,
                         uint64_t step_limit);

/* Keys of the knobs that belong to no argument. */
enum {
   KEY_SHAPE = 1,
   KEY_DRAW,
   KEY_CONSTANTS,
   KEY_ARGUMENTS,
};

static inline uint64_t
argument_key(const struct air_variable *argument)
{
   return mix(KEY_ARGUMENTS, argument->position);
}

static inline unsigned
choose(struct maker *m, uint64_t key, unsigned range, sources_t *sources)
{
   return (unsigned)recipe_knob(m->recipe, key, KNOB_CHOICE, range, -1, sources);
}

/* Element `index` of the array whose knob is `key`: a float's bits, or an integer. */
uint32_t make_word(struct maker *m, uint64_t key, struct air_numeric type, uint64_t index,
                   sources_t *sources);

bool is_present(const struct maker *m, const struct air_variable *variable);
unsigned index_of(const struct maker *m, const struct air_variable *variable);

/* Ends a case whose function constants contradict each other. Returns false. */
bool refuse_constants(struct maker *m);

/* Counts as an output. */
void expect(struct maker *m, struct expectation expectation);

/* resources.c */

uint64_t make_resource(struct maker *m, const struct air_variable *variable, uint64_t key,
                       sources_t *sources);
struct oracle_fill fill_buffer(void *maker, const struct oracle_read *read);
enum float_format format_of(enum airlift_scalar scalar);

/* Each stage makes its invocations and runs them, and gives its arguments' values. */

bool run_kernel(struct maker *m);
struct cell kernel_argument(struct maker *m, const struct oracle_argument *argument,
                            sources_t *sources);

bool run_draw(struct maker *m);
struct cell draw_argument(struct maker *m, const struct oracle_argument *argument,
                          sources_t *sources);
