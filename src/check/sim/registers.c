/* Reading and writing operands, a wave at a time.
 *
 * ir3 copies and computes on values that were never written, so such a value only passes
 * on the fact. It is a fault once it decides an address, a branch or an output.
 */
#include "machine.h"

static void
fill(uint32_t *column, const struct span *span, uint32_t value)
{
   for (unsigned lane = span->begin, end = span->end; lane < end; lane++)
      column[lane] = value;
}

/* The register or constant that a relative operand names in one lane. */
static struct operand
resolve(const struct wave *wave, struct operand operand, unsigned lane)
{
   struct operand a0 = register_operand(REGISTER_A0, false);
   if (!(wave->defined[operand_slot(a0)] & LANE(lane)))
      wave_fault(wave, "uses a0.x, which is undefined in lane %u", lane);

   operand.relative = false;
   operand.number += (int16_t)wave->registers[REGISTER_A0][lane];
   return operand;
}

static bool
is_in_footprint(const struct wave *wave, struct operand operand)
{
   if (operand.file == FILE_CONSTANT)
      return operand.number < wave->code->constants;
   return code_has_register(wave->code, operand);
}

static lanes_t
defined_lanes(const struct wave *wave, struct operand operand)
{
   unsigned slot = operand_slot(operand);
   return wave->defined[slot] & wave->defined[slot + !operand.half];
}

static uint32_t
read_lane(const struct wave *wave, struct operand operand, unsigned lane)
{
   unsigned slot = operand_slot(operand);
   uint32_t word = wave->registers[slot / 2][lane];
   return operand.half ? (uint16_t)(word >> (slot % 2 * 16)) : word;
}

static void
write_lane(struct wave *wave, struct operand operand, unsigned lane, uint32_t value)
{
   unsigned slot = operand_slot(operand), shift = slot % 2 * 16;
   uint32_t *word = &wave->registers[slot / 2][lane];
   *word =
      operand.half ? (*word & ~(0xffffu << shift)) | (value & 0xffff) << shift : value;
}

static void
set_defined(struct wave *wave, struct operand operand, lanes_t written, lanes_t defined)
{
   lanes_t *slots = &wave->defined[operand_slot(operand)];
   for (unsigned i = 0; i <= !operand.half; i++)
      slots[i] = (slots[i] & ~written) | (defined & written);
}

/* NIR may hoist a read above the test of its index, so a stray one is only undefined. */
static struct column
read_relative(const struct wave *wave, struct operand operand, uint32_t *scratch)
{
   const struct constant_file *constants = &wave->sim->constants;
   struct column column = {scratch};

   fill(scratch, wave->span, JUNK);
   foreach_lane (lane, wave->span->lanes) {
      struct operand at = resolve(wave, operand, lane);
      if (!is_in_footprint(wave, at))
         continue;

      if (at.file == FILE_CONSTANT) {
         scratch[lane] = constants->words[at.number];
         column.defined |= constants->defined[at.number] ? LANE(lane) : 0;
      } else {
         scratch[lane] = read_lane(wave, at, lane);
         column.defined |= defined_lanes(wave, at) & LANE(lane);
      }
   }
   return column;
}

struct column
wave_read(const struct wave *wave, struct operand operand, uint32_t scratch[MAX_LANES])
{
   const struct span *span = wave->span;

   if (operand.relative)
      return read_relative(wave, operand, scratch);

   if (operand.file == FILE_IMMEDIATE) {
      fill(scratch, span, operand.number);
      return (struct column){scratch, ALL_LANES};
   }

   if (operand.file == FILE_CONSTANT) {
      const struct constant_file *constants = &wave->sim->constants;
      fill(scratch, span, constants->words[operand.number]);
      return (struct column){scratch, constants->defined[operand.number] ? ALL_LANES : 0};
   }

   if (operand_is_shared(operand)) {
      fill(scratch, span, read_lane(wave, operand, 0));
   } else if (operand.half) {
      for (unsigned lane = span->begin, end = span->end; lane < end; lane++)
         scratch[lane] = read_lane(wave, operand, lane);
   } else {
      return (struct column){wave->registers[operand.number],
                             defined_lanes(wave, operand)};
   }
   return (struct column){scratch, defined_lanes(wave, operand)};
}

const uint32_t *
wave_require(const struct wave *wave, struct operand operand, lanes_t lanes,
             uint32_t scratch[MAX_LANES])
{
   struct column column = wave_read(wave, operand, scratch);

   if (lanes & ~column.defined) {
      wave_fault(wave, "uses %s, which is undefined in lane %u",
                 operand_name(wave->sim->run, operand),
                 first_lane(lanes & ~column.defined));
   }
   return column.lane;
}

uint32_t
wave_require_uniform(const struct wave *wave, struct operand operand)
{
   uint32_t scratch[MAX_LANES];
   const uint32_t *values = wave_require(wave, operand, wave->span->lanes, scratch);
   uint32_t first = values[first_lane(wave->span->lanes)];

   foreach_lane (lane, wave->span->lanes) {
      if (values[lane] != first) {
         wave_fault(wave, "needs %s to be the same in all lanes",
                    operand_name(wave->sim->run, operand));
      }
   }
   return first;
}

static void
write_relative(struct wave *wave, struct operand operand, struct column column)
{
   foreach_lane (lane, wave->span->lanes) {
      struct operand at = resolve(wave, operand, lane);
      if (!is_in_footprint(wave, at))
         wave_fault(wave, "writes beyond the declared footprint in lane %u", lane);

      write_lane(wave, at, lane, column.lane[lane]);
      set_defined(wave, at, LANE(lane), column.defined);
   }
}

void
wave_write(struct wave *wave, struct operand operand, struct column column)
{
   const struct span *span = wave->span;

   if (operand.file == FILE_NONE)
      return;

   if (operand.relative) {
      write_relative(wave, operand, column);
      return;
   }

   if (operand_is_shared(operand)) {
      unsigned lane = first_lane(span->lanes);
      write_lane(wave, operand, 0, column.lane[lane]);
      set_defined(wave, operand, ALL_LANES, column.defined & LANE(lane) ? ALL_LANES : 0);
      return;
   }

   if (span->count < span->end - span->begin) {
      foreach_lane (lane, span->lanes)
         write_lane(wave, operand, lane, column.lane[lane]);
   } else if (operand.half) {
      for (unsigned lane = span->begin, end = span->end; lane < end; lane++)
         write_lane(wave, operand, lane, column.lane[lane]);
   } else {
      memmove(&wave->registers[operand.number][span->begin], &column.lane[span->begin],
              span->count * sizeof(uint32_t));
   }
   set_defined(wave, operand, span->lanes, column.defined);
}
