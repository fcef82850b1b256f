/* The inputs and outputs of vertex and fragment functions. */
#include "util/bitscan.h"
#include "util/u_math.h"

#include "airlift/abi.h"
#include "maker.h"

static void *
area_data(const struct maker *m, unsigned area)
{
   return trial_area(m->trial, area)->before;
}

/* Varyings are numbered as they are met. Two that exclude each other may share one. */
static unsigned
varying_number(struct maker *m, const struct air_variable *variable)
{
   struct sim_draw *draw = &m->trial->draw;
   unsigned number = 0;
   while (number < draw->identity_count &&
          strcmp(draw->identities[number], variable->identity) != 0)
      number++;
   if (number == draw->identity_count) {
      const char **identities = reralloc(m->trial, (void *)draw->identities, const char *,
                                         ++draw->identity_count);
      identities[number] = variable->identity;
      draw->identities = identities;
   }
   return number;
}

static union texel *
allocate_varyings(struct maker *m, const struct air_variable *variables, unsigned count,
                  unsigned rows)
{
   for (unsigned i = 0; i < count; i++) {
      if (variables[i].kind == AIR_VERTEX_OUTPUT ||
          variables[i].kind == AIR_FRAGMENT_INPUT)
         varying_number(m, &variables[i]);
   }
   return area_allocate(m->trial, trial_area(m->trial, AREA_VARYINGS),
                        sizeof(union texel) * rows * m->trial->draw.identity_count);
}

static union texel
make_texel(struct maker *m, const struct air_variable *argument, unsigned row)
{
   union texel texel;
   for (unsigned i = 0; i < 4; i++) {
      texel.u[i] = make_word(m, argument_key(argument), argument->numeric, 4 * row + i,
                             &m->arguments[argument->position].sources);
   }
   return texel;
}

#define foreach_argument(argument, m, wanted)                                            \
   for (const struct air_variable *argument = (m)->subject->entry->arguments;            \
        argument < (m)->subject->entry->arguments + (m)->subject->entry->argument_count; \
        argument++)                                                                      \
      if (argument->kind == (wanted) && (m)->arguments[argument->position].present)

static void
make_vertices(struct maker *m, uint64_t *random)
{
   const struct air_entry *entry = m->subject->entry;
   struct trial *trial = m->trial;
   unsigned count = trial->invocations;
   struct sim_vertex *vertices = area_allocate(trial, trial_area(trial, AREA_INVOCATIONS),
                                               count * sizeof(*vertices));

   uint32_t *bases[] = {&trial->draw.base_vertex, &trial->draw.base_instance};
   for (unsigned i = 0; i < ARRAY_SIZE(bases); i++)
      *bases[i] = (uint32_t)recipe_knob(m->recipe, mix(KEY_DRAW, i), KNOB_ORIGIN, 0, 0,
                                        &m->axis_sources[i]);

   unsigned per_instance = random_below(random, 2) ? count : 6;
   for (unsigned i = 0; i < count; i++) {
      vertices[i].vertex_id = trial->draw.base_vertex + i % per_instance;
      vertices[i].instance_id = trial->draw.base_instance + i / per_instance;
      foreach_argument(argument, m, AIR_VERTEX_INPUT) vertices[i]
         .attributes[index_of(m, argument)] = make_texel(m, argument, i);
   }

   struct area *binning = trial_area(trial, AREA_BINNING);
   binning->before = (uint8_t *)vertices;
   binning->size = count * sizeof(*vertices);
   allocate_varyings(m, entry->outputs, entry->output_count, count);
}

/* Weights that change evenly across the quad, as a real triangle's nearly do. */
static void
make_weights(struct sim_quad *quad, bool perspective, enum sim_sampling sampling,
             uint64_t *random)
{
   float start[2], slopes[2][2];
   double steepness = random_of(random, 0x1p-2, 0x1p-3, 0x1p-5, 0x1p-8);
   for (unsigned i = 0; i < 2; i++) {
      start[i] = (float)random_below(random, 512) / 1024;
      for (unsigned axis = 0; axis < 2; axis++)
         slopes[i][axis] = (float)(steepness * (random_below(random, 256) / 128.0 - 1));
   }
   for (unsigned lane = 0; lane < 4; lane++) {
      struct sim_fragment *fragment = &quad->lanes[lane];
      float x = lane & 1 ? 1 : 0, y = lane & 2 ? 1 : 0;
      (perspective ? fragment->perspective : fragment->linear)[sampling] =
         (struct sim_weights){
            start[0] + x * slopes[0][0] + y * slopes[0][1],
            start[1] + x * slopes[1][0] + y * slopes[1][1],
         };
   }
}

/* Returns its helper lanes. */
static uint32_t
make_quad(struct maker *m, struct sim_quad *quad, unsigned number, uint64_t *random)
{
   unsigned samples = m->trial->draw.samples;
   quad->front_facing = random_below(random, 2);
   quad->primitive_id = random_below(random, 64);
   quad->layer = random_below(random, 3);
   quad->viewport = random_below(random, 4);
   quad->sample_id = random_below(random, samples);
   for (unsigned i = 0; i < 6; i++)
      quad->point_coord[i / 2][i % 2] = (float)random_fraction(random);
   for (unsigned i = 0; i < 2 * SIM_SAMPLING_COUNT; i++)
      make_weights(quad, i % 2, i / 2, random);

   /* Quads do not overlap, and most lie within any texture. */
   unsigned left = 2 * (number % 4), top = 2 * (number / 4);
   if (random_below(random, 4) == 0) {
      left += 8 * random_below(random, 100);
      top += 4 * random_below(random, 100);
   }
   float w = 0.25f + (float)random_fraction(random);
   uint32_t helpers = random_below(random, 4) ? 0 : random_below(random, 15);

   for (unsigned lane = 0; lane < 4; lane++) {
      struct sim_fragment *fragment = &quad->lanes[lane];
      float position[] = {(float)(left + (lane & 1)) + 0.5f,
                          (float)(top + (lane >> 1)) + 0.5f,
                          (float)random_fraction(random), w};
      memcpy(fragment->position, position, sizeof(position));

      uint32_t others =
         m->subject->shades_samples ? 0 : random_below(random, 1 << samples);
      fragment->coverage = helpers >> lane & 1 ? 0 : 1 << quad->sample_id | others;
      foreach_argument(argument, m, AIR_RENDER_TARGET)
         fragment->colors[index_of(m, argument)] =
         make_texel(m, argument, 4 * number + lane);
   }
   return helpers;
}

static uint32_t
make_quads(struct maker *m, uint64_t *random)
{
   const struct air_entry *entry = m->subject->entry;
   struct trial *trial = m->trial;
   unsigned count = trial->invocations;
   struct sim_quad *quads =
      area_allocate(trial, trial_area(trial, AREA_INVOCATIONS), count * sizeof(*quads));
   union texel *varyings =
      allocate_varyings(m, entry->arguments, entry->argument_count, 3 * count);

   foreach_argument(argument, m, AIR_FRAGMENT_INPUT)
   {
      unsigned number = m->arguments[argument->position].varying =
         varying_number(m, argument);
      for (unsigned row = 0; row < 3 * count; row++)
         varyings[row * trial->draw.identity_count + number] =
            make_texel(m, argument, row);
   }

   uint32_t helpers = 0;
   for (unsigned i = 0; i < count; i++)
      helpers |= make_quad(m, &quads[i], i, random) << 4 * i;
   return helpers;
}

static struct cell
from_word(uint32_t word, struct leaf type)
{
   return type.format ? cell_from_float(uif(word), 0, type.format) : (struct cell){word};
}

static struct cell
vertex_argument(const struct maker *m, const struct oracle_argument *argument)
{
   const struct sim_draw *draw = &m->trial->draw;
   const struct air_variable *variable = argument->variable;
   const struct sim_vertex *vertex =
      (struct sim_vertex *)area_data(m, AREA_INVOCATIONS) + argument->thread;
   unsigned attribute = m->arguments[variable->position].index % SIM_MAX_ATTRIBUTES;
   const uint32_t words[AIR_UNSUPPORTED] = {
      [AIR_VERTEX_INPUT] = vertex->attributes[attribute].u[argument->component % 4],
      [AIR_VERTEX_ID] = vertex->vertex_id,
      [AIR_INSTANCE_ID] = vertex->instance_id,
      [AIR_BASE_VERTEX] = draw->base_vertex,
      [AIR_BASE_INSTANCE] = draw->base_instance,
      [AIR_AMPLIFICATION_ID] = draw->amplification_id,
      [AIR_AMPLIFICATION_COUNT] = draw->amplification_count,
   };
   return from_word(words[variable->kind], argument->type);
}

static uint32_t
varying_word(const struct maker *m, const struct oracle_argument *argument,
             const struct sim_fragment *fragment)
{
   static const enum sim_sampling samplings[] = {[AIR_CENTER] = SIM_CENTER,
                                                 [AIR_CENTROID] = SIM_CENTROID,
                                                 [AIR_SAMPLE] = SIM_SAMPLE};
   const struct air_variable *variable = argument->variable;
   size_t stride = m->trial->draw.identity_count;
   const union texel *corner = (union texel *)area_data(m, AREA_VARYINGS) +
                               argument->thread / 4 * stride * 3 +
                               m->arguments[variable->position].varying;

   unsigned i = argument->component % 4;
   if (variable->interpolation == AIRLIFT_FLAT || !argument->type.format)
      return corner->u[i];
   const struct sim_weights *weights = variable->interpolation == AIRLIFT_PERSPECTIVE
                                          ? fragment->perspective
                                          : fragment->linear;
   return fui(sim_interpolate(corner->f[i], corner[stride].f[i], corner[2 * stride].f[i],
                              weights[samplings[argument->sampling]]));
}

static struct cell
fragment_argument(const struct maker *m, const struct oracle_argument *argument)
{
   const struct air_variable *variable = argument->variable;
   const struct sim_quad *quad =
      (struct sim_quad *)area_data(m, AREA_INVOCATIONS) + argument->thread / 4;
   const struct sim_fragment *fragment = &quad->lanes[argument->thread % 4];
   const float (*point)[2] = quad->point_coord;
   unsigned i = argument->component % 4;

   if (variable->kind == AIR_FRAGMENT_INPUT)
      return from_word(varying_word(m, argument, fragment), argument->type);

   unsigned target = m->arguments[variable->position].index % SIM_MAX_TARGETS;
   const uint32_t words[AIR_UNSUPPORTED] = {
      [AIR_POSITION] = fui(fragment->position[i]),
      [AIR_FRONT_FACING] =
         argument->type.format ? fui(quad->front_facing) : quad->front_facing,
      [AIR_POINT_COORD] =
         fui(sim_interpolate(point[0][i % 2], point[1][i % 2], point[2][i % 2],
                             fragment->linear[SIM_CENTER])),
      [AIR_SAMPLE_ID] = quad->sample_id,
      [AIR_SAMPLE_MASK_IN] = fragment->coverage,
      [AIR_PRIMITIVE_ID] = quad->primitive_id,
      [AIR_RENDER_TARGET_ARRAY_INDEX] = quad->layer,
      [AIR_VIEWPORT_ARRAY_INDEX] = quad->viewport,
      [AIR_RENDER_TARGET] = fragment->colors[target].u[i],
      [AIR_AMPLIFICATION_ID] = m->trial->draw.amplification_id,
      [AIR_AMPLIFICATION_COUNT] = m->trial->draw.amplification_count,
   };
   return from_word(words[variable->kind], argument->type);
}

struct cell
draw_argument(struct maker *m, const struct oracle_argument *argument, sources_t *sources)
{
   enum air_kind kind = argument->variable->kind;
   if (kind != AIR_VERTEX_INPUT && kind != AIR_FRAGMENT_INPUT)
      *sources |= m->threadgroup_sources | m->grid_sources;
   if (kind == AIR_VERTEX_ID || kind == AIR_BASE_VERTEX)
      *sources |= m->axis_sources[0];
   if (kind == AIR_INSTANCE_ID || kind == AIR_BASE_INSTANCE)
      *sources |= m->axis_sources[1];
   return m->trial->stage == AIR_VERTEX ? vertex_argument(m, argument)
                                        : fragment_argument(m, argument);
}

/* Where the simulator leaves a lane's results. */
static uint32_t
lane_offset(const struct maker *m, unsigned lane)
{
   return m->trial->stage == AIR_VERTEX
             ? lane * sizeof(struct sim_vertex)
             : lane / 4 * sizeof(struct sim_quad) + offsetof(struct sim_quad, lanes) +
                  lane % 4 * sizeof(struct sim_fragment);
}

static uint32_t
output_offset(struct maker *m, const struct air_variable *output, unsigned lane)
{
   static const uint32_t offsets[AIR_UNSUPPORTED] = {
      [AIR_POSITION] = offsetof(struct sim_vertex, position),
      [AIR_POINT_SIZE] = offsetof(struct sim_vertex, point_size),
      [AIR_CLIP_DISTANCE] = offsetof(struct sim_vertex, clip_distances),
      [AIR_RENDER_TARGET_ARRAY_INDEX] = offsetof(struct sim_vertex, layer),
      [AIR_VIEWPORT_ARRAY_INDEX] = offsetof(struct sim_vertex, viewport),
      [AIR_RENDER_TARGET] = offsetof(struct sim_fragment, colors),
      [AIR_DEPTH] = offsetof(struct sim_fragment, depth),
      [AIR_STENCIL] = offsetof(struct sim_fragment, stencil),
      [AIR_SAMPLE_MASK] = offsetof(struct sim_fragment, sample_mask),
   };
   if (output->kind == AIR_VERTEX_OUTPUT)
      return (lane * m->trial->draw.identity_count + varying_number(m, output)) *
             sizeof(union texel);
   if (output->blend_source)
      return lane_offset(m, lane) + offsetof(struct sim_fragment, second_source);
   return lane_offset(m, lane) + offsets[output->kind] +
          (output->kind == AIR_RENDER_TARGET ? index_of(m, output) * sizeof(union texel)
                                             : 0);
}

static void
expect_output(struct maker *m, const struct air_variable *output, unsigned lane)
{
   struct expectation expected = {*output->name ? output->name : output->kind_name, lane};
   uint32_t offset = output_offset(m, output, lane);
   struct leaf type;

   for (; oracle_output(m->subject->oracle, output, lane, expected.component, &type,
                        &expected.cell);
        expected.component++) {
      expected.cell =
         cell_widened(expected.cell, type, air_scalar_is_signed(output->numeric.scalar));
      if (output->kind == AIR_RENDER_TARGET &&
          oracle_status(m->subject->oracle)->saw_denormal_half)
         expected.cell = cell_loosened(expected.cell, AIRLIFT_COLOR_FLUSHES * 0x1p-14);
      expected.type = (struct leaf){offset + 4 * expected.component, 32};
      expected.area =
         output->kind == AIR_VERTEX_OUTPUT ? AREA_VARYINGS : AREA_INVOCATIONS;
      expect(m, expected);

      if (m->trial->stage == AIR_VERTEX && output->kind != AIR_VERTEX_OUTPUT) {
         expected.area = AREA_BINNING;
         expect(m, expected);
      }
   }
}

/* Constants that make two outputs share a place are not a valid choice. */
static bool
outputs_are_apart(struct maker *m)
{
   const struct air_entry *entry = m->subject->entry;
   for (const struct air_variable *a = entry->outputs;
        a < entry->outputs + entry->output_count; a++) {
      for (const struct air_variable *b = entry->outputs; b < a; b++) {
         if (a->kind == b->kind && is_present(m, a) && is_present(m, b) &&
             output_offset(m, a, 0) == output_offset(m, b, 0))
            return false;
      }
   }
   return true;
}

bool
run_draw(struct maker *m)
{
   static const unsigned lane_counts[] = {4, 16, 32, 32, 32, 32};
   const struct air_entry *entry = m->subject->entry;
   struct trial *trial = m->trial;
   uint64_t random = m->recipe->seed;
   unsigned lanes = lane_counts[(unsigned)recipe_knob(
      m->recipe, KEY_SHAPE, KNOB_THREADGROUP, ARRAY_SIZE(lane_counts), -1,
      &m->threadgroup_sources)];
   uint32_t helpers = 0;

   trial->draw.amplification_count = 1 + random_below(&random, 2);
   trial->draw.amplification_id = random_below(&random, trial->draw.amplification_count);
   if (trial->stage == AIR_VERTEX) {
      trial->invocations = lanes == 4 ? 3 : lanes;
      lanes = trial->invocations;
      make_vertices(m, &random);
   } else {
      trial->invocations = lanes / 4;
      helpers = make_quads(m, &random);
   }
   m->steps += (uint64_t)lanes * 16 * entry->argument_count;
   if (!outputs_are_apart(m))
      return refuse_constants(m);
   if (!oracle_run_group(m->subject->oracle, lanes, helpers))
      return false;

   const struct oracle_status *status = oracle_status(m->subject->oracle);
   u_foreach_bit (lane, BITFIELD_MASK(lanes) & ~helpers & ~status->trapped) {
      bool discarded = status->helpers >> lane & 1;
      if (trial->stage == AIR_FRAGMENT) {
         struct leaf flag = {
            lane_offset(m, lane) + offsetof(struct sim_fragment, discarded), 8};
         struct expectation expected = {"discarded",      lane, 0,
                                        AREA_INVOCATIONS, flag, {discarded}};
         if (discarded)
            expect(m, expected);
         else
            util_dynarray_append(&trial->expectations, expected);
      }
      for (unsigned i = 0; !discarded && i < entry->output_count; i++) {
         if (is_present(m, &entry->outputs[i]))
            expect_output(m, &entry->outputs[i], lane);
      }
   }
   return true;
}
