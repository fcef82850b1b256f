/* What a whole SIMD group does together: 8x8 matrices and asynchronous copies. */
#include "number.h"

#define SIDE 8

/* Apple's layout, which kernels that use thread_elements() rely on. */
static unsigned
row_of(unsigned lane)
{
   return (lane >> 2 & 4) | (lane >> 1 & 3);
}

static unsigned
column_of(unsigned lane, unsigned element)
{
   return (lane >> 1 & 4) | (lane & 1) << 1 | element;
}

static void
need_all_lanes(struct warp *w, const struct op *op)
{
   if (w->active != ALL_LANES)
      fault(w, op, ORACLE_DIVERGENT, w->branch_sources);
}

static int64_t
uniform_operand(struct warp *w, const struct op *op, unsigned index, unsigned component)
{
   return (int64_t)certain_uniform(w, op, operand_reg(op, index, component));
}

static void
run_initialise(struct warp *w, const struct op *op)
{
   bool is_diagonal = op->row->data;
   for (unsigned element = 0; element < 2; element++) {
      struct cell cells[ORACLE_LANES];
      u_foreach_bit (lane, w->active) {
         cells[lane] = is_diagonal && row_of(lane) != column_of(lane, element)
                          ? known(0)
                          : *operand_cell(w, op, 0, 0, lane);
      }
      write_cells(w, op->result->regs[element], cells, operand_sources(w, op));
   }
}

/* Where a matrix lies, in elements. */
struct tile {
   uint64_t pointer, start;
   int64_t row_step, column_step;
   sources_t sources;
};

/* The operands from `first`: pointer, stride, origin and whether to transpose; or in
 * AIR 2.8 pointer, size, strides and origin.
 */
static struct tile
tile_of(struct warp *w, const struct op *op, unsigned first, unsigned element_bytes)
{
   need_all_lanes(w, op);
   bool has_strides = op->operands[first + 1]->layout->count == 2;
   unsigned origin = first + (has_strides ? 3 : 2);
   int64_t x_step = has_strides ? uniform_operand(w, op, first + 2, 0) : 1;
   int64_t y_step = uniform_operand(w, op, first + (has_strides ? 2 : 1), 1);
   bool transpose = !has_strides && uniform_operand(w, op, first + 3, 0);

   struct tile tile = {
      .pointer = uniform_operand(w, op, first, 0),
      .start = (uint64_t)uniform_operand(w, op, origin, 0) * x_step +
               (uint64_t)uniform_operand(w, op, origin, 1) * y_step,
      .row_step = transpose ? x_step : y_step,
      .column_step = transpose ? y_step : x_step,
   };
   for (unsigned i = first; i < op->operand_count; i++)
      tile.sources |=
         w->regs[operand_reg(op, i, 0)].sources | w->regs[operand_reg(op, i, 1)].sources;
   w->oracle->status.steps += (uint64_t)SIDE * SIDE * 4;
   return tile;
}

static struct place
element_place(struct warp *w, const struct op *op, const struct tile *tile, unsigned lane,
              unsigned element, unsigned bytes)
{
   uint64_t index = tile->start + (uint64_t)tile->row_step * row_of(lane) +
                    (uint64_t)tile->column_step * column_of(lane, element);
   return place_of(w, op, lane, address_plus(tile->pointer, index * bytes), bytes, bytes,
                   tile->sources);
}

static void
run_load(struct warp *w, const struct op *op)
{
   unsigned bytes = leaf_bytes(op->type);
   struct tile tile = tile_of(w, op, 0, bytes);

   for (unsigned element = 0; element < 2; element++) {
      struct cell cells[ORACLE_LANES];
      sources_t sources = 0;
      for (unsigned lane = 0; lane < ORACLE_LANES; lane++) {
         struct place place = element_place(w, op, &tile, lane, element, bytes);
         cells[lane] = memory_load(&place, op->type, &sources);
      }
      write_cells(w, op->result->regs[element], cells, sources);
   }
}

static void
run_store(struct warp *w, const struct op *op)
{
   unsigned bytes = leaf_bytes(op->from);
   struct tile tile = tile_of(w, op, 1, bytes);

   for (unsigned element = 0; element < 2; element++) {
      const struct reg *reg = &w->regs[operand_reg(op, 0, element)];
      for (unsigned lane = 0; lane < ORACLE_LANES; lane++) {
         struct place place = element_place(w, op, &tile, lane, element, bytes);
         memory_store(&place, op->from, *reg_cell(reg, lane), reg->sources);
      }
   }
}

static void
gather(const struct warp *w, const struct op *op, unsigned operand,
       struct number matrix[SIDE][SIDE])
{
   enum float_format format = operand_type(op, operand).format;
   for (unsigned lane = 0; lane < ORACLE_LANES; lane++) {
      for (unsigned element = 0; element < 2; element++) {
         matrix[row_of(lane)][column_of(lane, element)] = number_operand(
            operand_cell(w, op, operand, element, lane), format, op->flags);
      }
   }
}

/* a * b, plus c if there is one. */
static void
run_multiply(struct warp *w, const struct op *op)
{
   struct number a[SIDE][SIDE], b[SIDE][SIDE], c[SIDE][SIDE] = {0};
   enum float_format format = op->type.format;

   need_all_lanes(w, op);
   gather(w, op, 0, a);
   gather(w, op, 1, b);
   if (op->operand_count > 2)
      gather(w, op, 2, c);

   for (unsigned element = 0; element < 2; element++) {
      struct cell *out =
         write_lanes(w, op->result->regs[element], operand_sources(w, op) | SOURCE_FLOAT);
      for (unsigned lane = 0; lane < ORACLE_LANES; lane++) {
         unsigned row = row_of(lane), column = column_of(lane, element);
         struct number terms[SIDE + 1];
         for (unsigned k = 0; k < SIDE; k++)
            terms[k] = number_product(a[row][k], b[k][column], format, op->flags);
         terms[SIDE] = c[row][column];
         out[lane] = number_sum(terms, SIDE + 1, format, op->flags);
      }
   }
   w->oracle->status.steps += (uint64_t)SIDE * SIDE * SIDE * 2;
}

/* Copies are done at once, and by one lane. */

static struct place
copy_place(struct warp *w, const struct op *op, unsigned pointer, uint64_t index,
           uint64_t count)
{
   uint64_t size = uniform_operand(w, op, 0, 0);
   sources_t sources = operand_sources(w, op);
   w->oracle->status.roles.loops |= sources;
   spend(w, op, 8 + MIN2(count, UINT32_MAX) * size, sources);
   return place_of(w, op, first_lane(w),
                   address_plus(uniform_operand(w, op, pointer, 0), index * size),
                   count * size, MAX2(uniform_operand(w, op, 1, 0), 1), sources);
}

static void
run_copy_1d(struct warp *w, const struct op *op)
{
   uint64_t count = uniform_operand(w, op, 4, 0);
   if (count) {
      struct place to = copy_place(w, op, 2, 0, count),
                   from = copy_place(w, op, 3, 0, count);
      memory_copy(&to, &from, count * uniform_operand(w, op, 0, 0));
   }
   write_uniform(w, op->result->regs[0], known(0), 0);
}

static void
run_copy_2d(struct warp *w, const struct op *op)
{
   /* Each side is a pointer, two strides and a size. */
   enum {
      TO = 2,
      FROM = 6,
      OFFSET = 10,
      CLAMPS = 11
   };
   unsigned size = uniform_operand(w, op, 0, 0);
   bool clamps = uniform_operand(w, op, CLAMPS, 0);
   int64_t width = uniform_operand(w, op, TO + 3, 0);
   int64_t height = width > 0 ? uniform_operand(w, op, TO + 3, 1) : 0;

   for (int64_t y = 0; y < height; y++) {
      for (int64_t x = 0; x < width; x++) {
         uint64_t to_index = 0, from_index = 0;
         bool is_zero = false;
         for (unsigned axis = 0; axis < 2; axis++) {
            uint64_t at = axis ? y : x;
            int64_t limit = uniform_operand(w, op, FROM + 3, axis);
            int64_t source = (int64_t)(at + uniform_operand(w, op, OFFSET, axis));
            is_zero |= limit <= 0 || (!clamps && (source < 0 || source >= limit));
            to_index += at * uniform_operand(w, op, TO + 2 - axis, 0);
            from_index += (uint64_t)(is_zero ? 0 : CLAMP(source, 0, limit - 1)) *
                          uniform_operand(w, op, FROM + 2 - axis, 0);
         }

         struct place to = copy_place(w, op, TO, to_index, 1);
         if (!is_zero) {
            struct place from = copy_place(w, op, FROM, from_index, 1);
            memory_copy(&to, &from, size);
         }
         for (unsigned i = 0; is_zero && i < size; i++)
            memory_store(&to, (struct leaf){.offset = i, .bits = 8}, known(0), 0);
      }
   }
   write_uniform(w, op->result->regs[0], known(0), 0);
}

const struct row matrix_rows[] = {
   {"simdgroup_matrix_8x8_init_diag", .run = run_initialise, .data = true},
   {"simdgroup_matrix_8x8_init_filled", .run = run_initialise},
   {"simdgroup_matrix_8x8_load", .run = run_load},
   {"simdgroup_matrix_8x8_store", .run = run_store},
   {"simdgroup_matrix_8x8_multiply", .run = run_multiply},
   {"simdgroup_matrix_8x8_multiply_accumulate", .run = run_multiply},
   {"simdgroup_async_copy_1d", .run = run_copy_1d},
   {"simdgroup_async_copy_2d", .run = run_copy_2d},
   {"wait_simdgroup_events", .run = run_simd_barrier},
   {0},
};
