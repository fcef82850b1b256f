/* What only fragment functions do: derivatives, discard and interpolation. */
#include "number.h"

enum {
   ALONG_X = 1,
   ALONG_Y = 2
};

static struct number
difference(struct number a, struct number b, enum float_format format)
{
   double value = a.value - b.value, error = a.error + b.error;
   return (struct number){
      .value = value,
      .error = error ? error + fabs(value) * formats[format].epsilon : 0,
      .signless = true,
   };
}

struct number
quad_derivative(const struct warp *w, uint32_t reg, enum float_format format,
                unsigned flags, unsigned lane, bool vertical)
{
   unsigned step = vertical ? 2 : 1, low = lane & ~step, high = lane | step;
   if (!(w->active >> low & w->active >> high & 1))
      return (struct number){.error = INFINITY};
   return difference(
      number_operand(reg_cell(&w->regs[reg], high), format, OP_KEEPS_DENORMALS & flags),
      number_operand(reg_cell(&w->regs[reg], low), format, OP_KEEPS_DENORMALS & flags),
      format);
}

static void
run_derivative(struct warp *w, const struct op *op)
{
   enum float_format format = op->type.format;
   for (unsigned i = 0; i < op->result->layout->count; i++) {
      struct cell cells[ORACLE_LANES];
      u_foreach_bit (lane, w->active) {
         struct number along[2];
         for (unsigned axis = 0; axis < 2; axis++)
            along[axis] =
               quad_derivative(w, operand_reg(op, 0, i), format, op->flags, lane, axis);

         if (op->row->data != (ALONG_X | ALONG_Y)) {
            cells[lane] = number_result(along[op->row->data == ALONG_Y], nullptr, 0,
                                        format, op->flags);
            continue;
         }
         along[0].value = fabs(along[0].value);
         along[1].value = fabs(along[1].value);
         cells[lane] = number_sum(along, 2, format, op->flags);
      }
      write_cells(w, op->result->regs[i], cells, operand_sources(w, op) | SOURCE_FLOAT);
   }
}

/* The lanes go on as helpers, so that derivatives stay defined. */
static void
run_discard(struct warp *w, const struct op *op)
{
   w->helpers |= w->active;
}

static void
run_sample_count(struct warp *w, const struct op *op)
{
   write_uniform(w, op->result->regs[0], known(w->oracle->host.samples), 0);
}

/* Metal's default positions, from the pixel's corner. */
static struct number
sample_position(const struct warp *w, const struct cell *index, unsigned axis)
{
   static const uint8_t sixteenths[][2] = {
      {8, 8}, {12, 12}, {4, 4}, {6, 2}, {14, 6}, {2, 10}, {10, 14},
   };
   unsigned samples = w->oracle->host.samples;
   if (index->unknown)
      return (struct number){.error = INFINITY};
   return (struct number){.value = sixteenths[samples - 1 + index->bits % samples][axis] /
                                   16.0};
}

static void
run_sample_position(struct warp *w, const struct op *op)
{
   for (unsigned axis = 0; axis < 2; axis++) {
      struct cell *out = write_lanes(w, op->result->regs[axis], operand_sources(w, op));
      u_foreach_bit (lane, w->active) {
         out[lane] = number_cell(
            sample_position(w, operand_cell(w, op, 0, 0, lane), axis), op->type.format);
      }
   }
}

enum {
   AT_CENTER,
   AT_CENTROID,
   AT_SAMPLE,
   AT_OFFSET
};

static struct number
varying_at(struct warp *w, const struct op *op, unsigned component, unsigned lane,
           sources_t *sources)
{
   const struct oracle *o = w->oracle;
   uint64_t position = certain_uniform(w, op, operand_reg(op, 0, 0));
   if (position >= o->entry->argument_count ||
       !o->entry->arguments[position].is_interpolant)
      fault(w, op, ORACLE_UNDEFINED, 0);

   struct oracle_argument argument = {
      &o->entry->arguments[position],
      lane,
      component,
      {.bits = 32, .format = FORMAT_FLOAT},
      op->row->data == AT_CENTROID ? AIR_CENTROID : AIR_CENTER,
   };
   struct cell cell = o->host.argument(o->host.data, &argument, sources);
   return number_of(&cell, FORMAT_FLOAT);
}

/* Away from the centre, follows the slope across the quad. Hardware may snap the offset
 * to a sixteenth of a pixel.
 */
static struct number
interpolated(struct warp *w, const struct op *op, unsigned component, unsigned lane,
             sources_t *sources)
{
   struct number x = varying_at(w, op, component, lane, sources);
   for (unsigned axis = 0; op->row->data >= AT_SAMPLE && axis < 2; axis++) {
      const struct cell *where = operand_cell(w, op, 1, axis, lane);
      struct number offset = op->row->data == AT_SAMPLE ? sample_position(w, where, axis)
                                                        : number_of(where, FORMAT_FLOAT);
      double low = varying_at(w, op, component, lane & ~(1u << axis), sources).value;
      double slope = varying_at(w, op, component, lane | 1u << axis, sources).value - low;
      bool snaps = offset.value * 16 != floor(offset.value * 16);

      x.value += slope * (offset.value - 0.5);
      x.error += fabs(slope) * (offset.error + snaps / 16.0) + 0x1p-16 * (1 + fabs(low));
      if (!(offset.value >= 0 && offset.value < 1) ||
          (w->active >> (lane & ~3u) & 15) != 15)
         x.error = INFINITY;
   }
   return x;
}

static void
run_interpolate(struct warp *w, const struct op *op)
{
   for (unsigned i = 0; i < op->result->layout->count; i++) {
      struct cell cells[ORACLE_LANES];
      sources_t sources = operand_sources(w, op);
      u_foreach_bit (lane, w->active) {
         struct number x = interpolated(w, op, i, lane, &sources);
         x.error += x.error ? fabs(x.value) * formats[op->type.format].epsilon : 0;
         cells[lane] = number_result(x, nullptr, 0, op->type.format, 0);
      }
      write_cells(w, op->result->regs[i], cells, sources);
   }
}

const struct row fragment_rows[] = {
   {"dfdx", .run = run_derivative, .data = ALONG_X},
   {"dfdy", .run = run_derivative, .data = ALONG_Y},
   {"fwidth", .run = run_derivative, .data = ALONG_X | ALONG_Y},
   {"discard_fragment", .run = run_discard},
   {"get_num_samples", .run = run_sample_count},
   {"get_sample_position", .run = run_sample_position},
   {"interpolate_center_", .run = run_interpolate, .data = AT_CENTER},
   {"interpolate_centroid_", .run = run_interpolate, .data = AT_CENTROID},
   {"interpolate_sample_", .run = run_interpolate, .data = AT_SAMPLE},
   {"interpolate_offset_", .run = run_interpolate, .data = AT_OFFSET},
   {0},
};
