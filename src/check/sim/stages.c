/* Vertex and fragment functions: their inputs, outputs and varyings. */
#include "util/half_float.h"

#include "floats.h"
#include "machine.h"

/* The constant file that the stages of a draw share, in components. */
#define PIPELINE_CONSTANTS (512 * 4)

/* A port's value for one vertex or fragment. */
typedef union texel input_t(const struct wave *wave, const void *items, unsigned lane,
                            enum airlift_port_kind kind, unsigned index);

static void
prepare_draw(struct sim *sim, const struct sim_draw *draw, enum airlift_stage stage,
             const struct sim_program *program)
{
   machine_prepare(sim, stage, program);
   sim->root->base_vertex = draw->base_vertex;
   sim->root->base_instance = draw->base_instance;
   sim->root->amplification_id = draw->amplification_id;
   sim->root->amplification_count = draw->amplification_count;
   sim->root->sample_count = sim->samples = MAX2(draw->samples, 1);
}

static int
find_identity(const struct sim_draw *draw, const char *identity)
{
   for (unsigned i = 0; i < draw->identity_count; i++) {
      if (strcmp(draw->identities[i], identity) == 0)
         return (int)i;
   }
   return -1;
}

static void
write_inputs(struct wave *wave, const void *items, input_t *input)
{
   uint32_t values[4][MAX_LANES];

   util_dynarray_foreach (&wave->sim->program->inputs, struct port, port) {
      foreach_lane (lane, wave->active.lanes) {
         union texel value = input(wave, items, lane, port->kind, port->index);
         for (unsigned c = 0; c < 4; c++)
            values[c][lane] = value.u[c];
      }
      for (unsigned c = 0; c < 4; c++)
         wave_write_defined(wave, port->components[c], values[c]);
   }
}

/* Leaves the wave ready for read_output() on those of `lanes` that still count. */
static void
run_to_end(struct wave *wave, lanes_t lanes)
{
   while (wave->state != WAVE_ENDED) {
      wave->state = WAVE_RUNNING;
      wave_run(wave);
   }
   wave->active = span_of(lanes & ~wave->helpers);
   wave->span = &wave->active;
}

static void
read_output(const struct wave *wave, const struct port *port,
            union texel values[MAX_LANES])
{
   uint32_t scratch[MAX_LANES];

   memset(values, 0, MAX_LANES * sizeof(*values));
   for (unsigned c = 0; c < 4; c++) {
      struct operand operand = port->components[c];

      if (port->aliased_mask & BITFIELD_BIT(c)) {
         operand =
            wave->sim->constants.target_aliases[port->index % SIM_MAX_TARGETS * 4 + c];
         if (operand.file == FILE_NONE)
            wave_fault(wave, "has no alias for component %u of target %u", c,
                       port->index);
      }
      if (operand.file == FILE_NONE)
         continue;

      const uint32_t *column = wave_require(wave, operand, wave->span->lanes, scratch);
      foreach_lane (lane, wave->span->lanes)
         values[lane].u[c] =
            operand.half ? fui(_mesa_half_to_float(column[lane])) : column[lane];
   }
}

[[noreturn]] static void
refuse_port(const struct wave *wave)
{
   fail(wave->sim->job, FAIL_CORRUPT,
        "the description has an input or output that a %s function cannot have",
        stage_names[wave->sim->function.stage]);
}

/* Vertices */

static union texel
vertex_input(const struct wave *wave, const void *items, unsigned lane,
             enum airlift_port_kind kind, unsigned index)
{
   const struct sim_vertex *vertex = (const struct sim_vertex *)items + lane;

   switch (kind) {
   case AIRLIFT_PORT_ATTRIBUTE:
      return vertex->attributes[index];
   case AIRLIFT_PORT_VERTEX_ID:
      return (union texel){.u[0] = vertex->vertex_id};
   case AIRLIFT_PORT_INSTANCE_ID:
      return (union texel){.u[0] = vertex->instance_id};
   default:
      refuse_port(wave);
   }
}

static void
set_vertex_output(const struct wave *wave, const struct port *port, int identity,
                  struct sim_vertex *vertex, union texel value)
{
   switch (port->kind) {
   case AIRLIFT_PORT_POSITION:
      memcpy(vertex->position, &value, sizeof(value));
      break;
   case AIRLIFT_PORT_CLIP_DISTANCE:
      memcpy(&vertex->clip_distances[port->index], &value, sizeof(value));
      break;
   case AIRLIFT_PORT_POINT_SIZE:
      vertex->point_size = value.f[0];
      break;
   case AIRLIFT_PORT_LAYER:
      vertex->layer = value.u[0];
      break;
   case AIRLIFT_PORT_VIEWPORT:
      vertex->viewport = value.u[0];
      break;
   case AIRLIFT_PORT_VARYING:
      if (identity >= 0 && vertex->varyings)
         vertex->varyings[identity] = value;
      break;
   default:
      refuse_port(wave);
   }
}

static void
run_vertex_wave(struct sim *sim, const struct sim_draw *draw, struct sim_vertex *vertices,
                lanes_t lanes)
{
   struct wave *wave = machine_wave(sim, 0, lanes);
   union texel values[MAX_LANES];

   write_inputs(wave, vertices, vertex_input);
   run_to_end(wave, lanes);

   util_dynarray_foreach (&sim->program->outputs, struct port, port) {
      int identity = port->identity ? find_identity(draw, port->identity) : -1;

      read_output(wave, port, values);
      foreach_lane (lane, wave->span->lanes)
         set_vertex_output(wave, port, identity, &vertices[lane], values[lane]);
   }
}

void
sim_run_vertices(struct sim *sim, const struct sim_draw *draw, bool binning,
                 struct sim_vertex *vertices, unsigned count)
{
   prepare_draw(sim, draw, AIRLIFT_VERTEX,
                binning ? &sim->function.binning : &sim->function.main);

   for (struct sim_vertex *vertex = vertices; vertex < vertices + count; vertex++) {
      memset(vertex->position, 0, sizeof(vertex->position));
      memset(vertex->clip_distances, 0, sizeof(vertex->clip_distances));
      vertex->point_size = 0;
      vertex->layer = vertex->viewport = 0;
      if (vertex->varyings && !binning)
         memset(vertex->varyings, 0, draw->identity_count * sizeof(*vertex->varyings));
   }

   unsigned wave_size = sim->program->code.wave_size;
   for (unsigned first = 0; first < count; first += wave_size)
      run_vertex_wave(sim, draw, &vertices[first],
                      lanes_below(MIN2(count - first, wave_size)));
}

/* Fragments */

static uint32_t
interpolate(const struct wave *wave, uint32_t at, unsigned lane,
            struct sim_weights weights, bool flat)
{
   if (at >= MAX_VARYING_COMPONENTS || !wave->sim->locations[at].varying || !wave->quads)
      wave_fault(wave, "reads varying component %u, which is not linked", at);

   struct location location = wave->sim->locations[at];
   const struct sim_quad *quad = &wave->quads[lane / 4];
   unsigned c = at - location.varying->location;

   switch (location.varying->kind) {
   case AIRLIFT_PORT_LAYER:
      return quad->layer;
   case AIRLIFT_PORT_VIEWPORT:
      return quad->viewport;
   case AIRLIFT_PORT_PRIMITIVE_ID:
      return quad->primitive_id;
   case AIRLIFT_PORT_POINT_COORD:
      return fui(sim_interpolate(quad->point_coord[0][c % 2], quad->point_coord[1][c % 2],
                                 quad->point_coord[2][c % 2],
                                 quad->lanes[lane % 4].linear[SIM_CENTER]));
   default:
      break;
   }

   if (location.identity < 0)
      return 0;
   if (flat || location.varying->flat)
      return quad->corners[0][location.identity].u[c];
   return float_flush(fui(sim_interpolate(
      quad->corners[0][location.identity].f[c], quad->corners[1][location.identity].f[c],
      quad->corners[2][location.identity].f[c], weights)));
}

/* The sources are a location and, for bary.f, the weights i and j. */
static void
run_varying(struct wave *wave, const struct op *op)
{
   uint32_t scratch[2][MAX_LANES], values[MAX_LANES];
   bool flat = op->instr->opc == OPC_FLAT_B;

   for (unsigned repeat = 0; op->result_count && repeat <= op->instr->repeat; repeat++) {
      uint32_t location = operand_at_repeat(op->sources[0], repeat).number;
      struct column i = wave_read(wave, op->sources[!flat], scratch[0]);
      struct column j = wave_read(wave, op->sources[2 * !flat], scratch[1]);

      foreach_lane (lane, wave->span->lanes) {
         struct sim_weights weights = {uif(i.lane[lane]), uif(j.lane[lane])};
         values[lane] = interpolate(wave, location, lane, weights, flat);
         if (op->results[0].half && !flat)
            values[lane] = float_truncate_to_half(values[lane]);
      }
      wave_write(wave, operand_at_repeat(op->results[0], repeat),
                 (struct column){values, i.defined & j.defined});
   }
}

/* Without a result, it only releases the varyings' storage. */
static void
decode_varying(struct decoder *decoder, struct op *op)
{
   const struct ir3_instruction *instr = op->instr;

   decode_as_listed(decoder, op);
   op->source_count = op->result_count;
   if (op->sources[0].file != FILE_IMMEDIATE)
      decode_fault(decoder, op, "has a location that is not an immediate");
   if (instr->opc == OPC_BARY_F && op->result_count)
      decode_vector(decoder, op, instr->srcs[1], 2, false);
}

const struct opcode varying_opcodes[] = {
   {OPC_BARY_F, run_varying, decode_varying},
   {OPC_FLAT_B, run_varying, decode_varying},
   {0},
};

static uint32_t
sixteenths(float coordinate)
{
   return (uint32_t)fminf(fmaxf(coordinate * 16, 0), 0x1p31f);
}

static union texel
fragment_input(const struct wave *wave, const void *items, unsigned lane,
               enum airlift_port_kind kind, unsigned index)
{
   const struct sim_quad *quad = (const struct sim_quad *)items + lane / 4;
   const struct sim_fragment *fragment = &quad->lanes[lane % 4];
   const float *position = fragment->position;

   if (kind >= AIRLIFT_PORT_PERSPECTIVE_CENTER && kind <= AIRLIFT_PORT_LINEAR_SAMPLE) {
      struct sim_weights weights =
         kind < AIRLIFT_PORT_LINEAR_CENTER
            ? fragment->perspective[kind - AIRLIFT_PORT_PERSPECTIVE_CENTER]
            : fragment->linear[kind - AIRLIFT_PORT_LINEAR_CENTER];
      return (union texel){.f = {weights.i, weights.j}};
   }

   switch (kind) {
   case AIRLIFT_PORT_POSITION:
      return (union texel){.u = {sixteenths(position[0]), sixteenths(position[1]),
                                 fui(position[2]), fui(position[3])}};
   case AIRLIFT_PORT_CENTER_W:
      return (union texel){.f[0] = 1 / position[3]};
   case AIRLIFT_PORT_FRONT_FACING:
      return (union texel){.i[0] = quad->front_facing ? 0 : -1};
   case AIRLIFT_PORT_SAMPLE_ID:
      return (union texel){.u[0] = quad->sample_id};
   case AIRLIFT_PORT_SAMPLE_MASK:
      return (union texel){.u[0] = fragment->coverage};
   default:
      refuse_port(wave);
   }
}

static void
set_fragment_output(const struct wave *wave, const struct port *port,
                    struct sim_fragment *fragment, union texel value)
{
   switch (port->kind) {
   case AIRLIFT_PORT_COLOR:
      if (wave->sim->function.dual_source && port->index == 1)
         fragment->second_source = value;
      else
         fragment->colors[port->index] = value;
      break;
   case AIRLIFT_PORT_DEPTH:
      fragment->depth = value.f[0];
      break;
   case AIRLIFT_PORT_STENCIL:
      fragment->stencil = value.u[0];
      break;
   case AIRLIFT_PORT_SAMPLE_MASK:
      fragment->sample_mask = value.u[0];
      break;
   default:
      refuse_port(wave);
   }
}

static void
run_prefetches(struct wave *wave)
{
   const struct sim_function *function = &wave->sim->function;
   uint32_t values[2][MAX_LANES];
   const struct column coordinates[] = {{values[0], wave->running},
                                        {values[1], wave->running}};

   util_dynarray_foreach (&function->prefetches, struct prefetch, prefetch) {
      memset(values, 0, sizeof(values));
      foreach_lane (lane, wave->running) {
         union texel ij =
            fragment_input(wave, wave->quads, lane, function->prefetch_weights, 0);
         for (unsigned c = 0; c < 2; c++) {
            values[c][lane] = interpolate(wave, prefetch->location + c, lane,
                                          (struct sim_weights){ij.f[0], ij.f[1]}, false);
         }
      }
      wave_prefetch(wave, prefetch, coordinates);
   }
}

static void
run_fragment_wave(struct sim *sim, struct sim_quad *quads, unsigned count)
{
   const struct sim_function *function = &sim->function;
   union texel values[MAX_LANES];
   lanes_t covered = 0, lanes = 0;

   for (unsigned lane = 0; lane < 4 * count; lane++) {
      quads[lane / 4].lanes[lane % 4].discarded = false;
      if (quads[lane / 4].lanes[lane % 4].coverage) {
         covered |= LANE(lane);
         lanes |= function->needs_helpers ? (lanes_t)0xf << (lane & ~3u) : LANE(lane);
      }
   }
   if (!covered)
      return;

   struct wave *wave = machine_wave(sim, 0, lanes);
   wave->quads = quads;
   wave->helpers = lanes & ~covered;
   write_inputs(wave, quads, fragment_input);
   run_prefetches(wave);
   if (function->prefetch_ends_quad)
      wave_retire_helpers(wave);
   run_to_end(wave, covered);

   foreach_lane (lane, covered & wave->helpers) {
      if (!function->discards)
         wave_fault(wave, "has discarded a fragment, which the description rules out");
      quads[lane / 4].lanes[lane % 4].discarded = true;
   }

   util_dynarray_foreach (&sim->program->outputs, struct port, port) {
      read_output(wave, port, values);
      foreach_lane (lane, wave->span->lanes)
         set_fragment_output(wave, port, &quads[lane / 4].lanes[lane % 4], values[lane]);
   }
}

static void
link_varyings(struct sim *sim, const struct sim_draw *draw)
{
   util_dynarray_foreach (&sim->function.varyings, struct varying, varying) {
      int identity = varying->identity ? find_identity(draw, varying->identity) : -1;

      fail_if(varying->identity && identity < 0 && !varying->optional, sim->job,
              FAIL_USAGE,
              "%s reads the varying %s, which the vertex function does not write",
              sim->function.name, varying->identity);
      for (unsigned c = 0; c < varying->components; c++)
         sim->locations[varying->location + c] = (struct location){varying, identity};
   }
}

void
sim_run_quads(struct sim *sim, const struct sim_draw *draw, struct sim_quad *quads,
              unsigned count)
{
   prepare_draw(sim, draw, AIRLIFT_FRAGMENT, &sim->function.main);
   link_varyings(sim, draw);

   unsigned per_wave = sim->program->code.wave_size / 4;
   for (unsigned first = 0; first < count; first += per_wave)
      run_fragment_wave(sim, &quads[first], MIN2(count - first, per_wave));
}

bool
sim_shades_samples(const struct sim *sim)
{
   return sim->function.sample_shading;
}

void
sim_link(struct sim *vertex, struct sim *fragment, struct sim_draw *draw)
{
   const struct sim_function *from = &vertex->function;
   unsigned constants = MAX2(from->main.code.constants, from->binning.code.constants) +
                        fragment->function.main.code.constants;
   const char **identities = ralloc_array(
      vertex, const char *, util_dynarray_num_elements(&from->main.outputs, struct port));

   fail_if(constants > PIPELINE_CONSTANTS, vertex->job, FAIL_SIMULATOR,
           "%s and %s need %u vec4 of the constant file that they share, which has %u",
           from->name, fragment->function.name, constants / 4, PIPELINE_CONSTANTS / 4);

   draw->identities = identities;
   draw->identity_count = 0;
   util_dynarray_foreach (&from->main.outputs, struct port, port) {
      if (port->identity)
         identities[draw->identity_count++] = port->identity;
   }
   link_varyings(fragment, draw);
}
