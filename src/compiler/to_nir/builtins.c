/* The built-in arguments that place a thread in its SIMD group, threadgroup and grid. */

#include "airlift/abi.h"
#include "translation.h"

#define QUAD_WIDTH 4

#define root_word(fe, field, axis) \
   fe_load_root(fe, offsetof(struct airlift_root, field) + 4 * (axis), 1)

static bool
has_fixed_size(const struct frontend *fe)
{
   return fe->options->code.threadgroup[0] != 0;
}

static nir_def *
group_size(struct frontend *fe, unsigned axis)
{
   return has_fixed_size(fe)
             ? nir_imm_int(&fe->b, (int)fe->options->code.threadgroup[axis])
             : root_word(fe, threads_per_threadgroup, axis);
}

/* The size that was dispatched, which a partial group at the grid's edge falls short of.
 */
static nir_def *
whole_group_size(struct frontend *fe, unsigned axis)
{
   return has_fixed_size(fe) ? group_size(fe, axis)
                             : root_word(fe, dispatch_threads_per_threadgroup, axis);
}

static nir_def *
grid_size(struct frontend *fe, unsigned axis)
{
   return root_word(fe, threads_per_grid, axis);
}

static nir_def *
group_count(struct frontend *fe, unsigned axis)
{
   return root_word(fe, threadgroups_per_grid, axis);
}

static nir_def *
hardware_group(struct frontend *fe, unsigned axis)
{
   return nir_channel(&fe->b, nir_load_workgroup_id(&fe->b), axis);
}

static nir_def *
group_position(struct frontend *fe, unsigned axis)
{
   return nir_iadd(&fe->b, hardware_group(fe, axis),
                   root_word(fe, first_threadgroup, axis));
}

static nir_def *
local_position(struct frontend *fe, unsigned axis)
{
   if (fe->options->code.threadgroup[axis] == 1)
      return nir_imm_int(&fe->b, 0);
   return nir_channel(&fe->b, nir_load_local_invocation_id(&fe->b), axis);
}

/* x * size + y, where x and the size have less than 24 bits. */
static nir_def *
scale_and_add(nir_builder *b, nir_def *x, nir_def *size, nir_def *y)
{
   nir_scalar scalar = nir_get_scalar(size, 0);
   bool is_shift = nir_scalar_is_const(scalar) &&
                   util_is_power_of_two_or_zero(nir_scalar_as_uint(scalar));
   return nir_iadd(b, is_shift ? nir_imul(b, x, size) : nir_imul24(b, x, size), y);
}

static nir_def *
grid_position(struct frontend *fe, unsigned axis)
{
   nir_builder *b = &fe->b;
   nir_def *size = whole_group_size(fe, axis);
   nir_def *position =
      scale_and_add(b, hardware_group(fe, axis), size, local_position(fe, axis));

   return nir_iadd(b, position, root_word(fe, first_thread, axis));
}

/* Made once, since every SIMD operation wants it. */
static nir_def *
thread_index(struct frontend *fe, unsigned axis)
{
   if (fe->state->thread_index)
      return fe->state->thread_index;

   nir_builder *b = &fe->b;
   fe_enter_top(fe);

   nir_def *row =
      scale_and_add(b, local_position(fe, 2), group_size(fe, 1), local_position(fe, 1));
   fe->state->thread_index =
      scale_and_add(b, row, group_size(fe, 0), local_position(fe, 0));
   fe_leave_top(fe);
   return fe->state->thread_index;
}

static nir_def *
volume(struct frontend *fe, nir_def *(*size)(struct frontend *, unsigned))
{
   return nir_imul(&fe->b, nir_imul(&fe->b, size(fe, 0), size(fe, 1)), size(fe, 2));
}

static nir_def *
thread_count(struct frontend *fe, unsigned axis)
{
   return volume(fe, group_size);
}

static nir_def *
whole_thread_count(struct frontend *fe, unsigned axis)
{
   return volume(fe, whole_group_size);
}

static nir_def *
simd_width(struct frontend *fe, unsigned axis)
{
   return nir_imm_int(&fe->b, AIRLIFT_SIMD_WIDTH);
}

/* A number whose low bits are the thread's place in its wave. A kernel's waves are
 * filled in the order of its threads, and computing that is quicker than asking.
 */
static nir_def *
place_in_wave(struct frontend *fe, unsigned axis)
{
   return fe->shader->stage->has_threadgroups ? thread_index(fe, axis)
                                              : nir_load_subgroup_invocation(&fe->b);
}

nir_def *
fe_wave_lane(struct frontend *fe)
{
   fe->shader->uses_simd_groups = true;
   return nir_iand_imm(&fe->b, place_in_wave(fe, 0), fe_wave_lanes(fe) - 1);
}

nir_def *
fe_simd_lane(struct frontend *fe)
{
   fe->shader->uses_simd_groups = true;
   return nir_iand_imm(&fe->b, place_in_wave(fe, 0), AIRLIFT_SIMD_WIDTH - 1);
}

static const struct builtin {
   nir_def *(*value)(struct frontend *fe, unsigned axis);

   /* What to make of the value and a width of SIMD group or quad. */
   enum {
      AS_IT_IS,
      REMAINDER,
      QUOTIENT,
      QUOTIENT_ROUNDED_UP
   } form;
   unsigned width;
} builtins[] = {
   [AIR_THREAD_POSITION_IN_GRID] = {grid_position},
   [AIR_THREAD_POSITION_IN_THREADGROUP] = {local_position},
   [AIR_THREADGROUP_POSITION_IN_GRID] = {group_position},
   [AIR_THREAD_INDEX_IN_THREADGROUP] = {thread_index},
   [AIR_THREADS_PER_GRID] = {grid_size},
   [AIR_THREADS_PER_THREADGROUP] = {group_size},
   [AIR_DISPATCH_THREADS_PER_THREADGROUP] = {whole_group_size},
   [AIR_THREADGROUPS_PER_GRID] = {group_count},
   [AIR_THREADS_PER_SIMDGROUP] = {simd_width},
   [AIR_THREAD_EXECUTION_WIDTH] = {simd_width},
   [AIR_THREAD_INDEX_IN_SIMDGROUP] = {place_in_wave, REMAINDER, AIRLIFT_SIMD_WIDTH},
   [AIR_THREAD_INDEX_IN_QUADGROUP] = {place_in_wave, REMAINDER, QUAD_WIDTH},
   [AIR_SIMDGROUP_INDEX_IN_THREADGROUP] = {thread_index, QUOTIENT, AIRLIFT_SIMD_WIDTH},
   [AIR_QUADGROUP_INDEX_IN_THREADGROUP] = {thread_index, QUOTIENT, QUAD_WIDTH},
   [AIR_SIMDGROUPS_PER_THREADGROUP] = {thread_count, QUOTIENT_ROUNDED_UP,
                                       AIRLIFT_SIMD_WIDTH},
   [AIR_QUADGROUPS_PER_THREADGROUP] = {thread_count, QUOTIENT_ROUNDED_UP, QUAD_WIDTH},
   [AIR_DISPATCH_SIMDGROUPS_PER_THREADGROUP] = {whole_thread_count, QUOTIENT_ROUNDED_UP,
                                                AIRLIFT_SIMD_WIDTH},
   [AIR_DISPATCH_QUADGROUPS_PER_THREADGROUP] = {whole_thread_count, QUOTIENT_ROUNDED_UP,
                                                QUAD_WIDTH},
};

/* Whether it differs between the threads of a threadgroup. */
bool
fe_builtin_varies(const struct air_variable *argument)
{
   if (argument->kind >= ARRAY_SIZE(builtins))
      return false;

   auto value = builtins[argument->kind].value;
   return value == grid_position || value == local_position || value == thread_index ||
          value == place_in_wave;
}

struct value *
fe_builtin(struct frontend *fe, const struct air_variable *argument)
{
   nir_builder *b = &fe->b;
   if (argument->kind >= ARRAY_SIZE(builtins) || !builtins[argument->kind].value)
      return nullptr;

   const struct builtin *row = &builtins[argument->kind];
   struct value *value = fe_new_value(fe, fe_lane_count(fe, argument->type));

   /* Code that knows its SIMD group may count on it running in lockstep. */
   fe->shader->uses_simd_groups |= row->form != AS_IT_IS;

   for (unsigned axis = 0; axis < value->count; axis++) {
      nir_def *x = row->value(fe, axis);
      if (row->form == QUOTIENT_ROUNDED_UP)
         x = nir_iadd_imm(b, x, row->width - 1);
      if (row->form != AS_IT_IS)
         x = row->form == REMAINDER ? nir_umod_imm(b, x, row->width)
                                    : nir_udiv_imm(b, x, row->width);
      value->lane[axis] = fe_resize(b, x, fe_bits(argument->type));
   }
   return value;
}
