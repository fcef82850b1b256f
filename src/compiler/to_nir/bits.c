/* Integers of any width in NIR's sizes, and the regrouping of their bits. */

#include "translation.h"

unsigned
fe_container_bits(unsigned bits)
{
   return bits == 1 ? 1 : MAX2(util_next_power_of_two(bits), 16);
}

nir_def *
fe_resize(nir_builder *b, nir_def *x, unsigned bits)
{
   unsigned container = fe_container_bits(bits);
   if (x->bit_size == 1)
      return bits == 1 ? x : nir_b2iN(b, x, container);
   if (bits == 1)
      return nir_test_mask(b, x, 1);

   nir_def *resized = nir_u2uN(b, x, container);
   return bits < x->bit_size ? nir_iand_imm(b, resized, BITFIELD64_MASK(bits)) : resized;
}

nir_def *
fe_signed(nir_builder *b, nir_def *x, unsigned bits)
{
   if (x->bit_size == 1)
      return nir_ineg(b, nir_b2iN(b, x, 16));

   unsigned spare = x->bit_size - bits;
   return nir_ishr_imm(b, nir_ishl_imm(b, x, spare), spare);
}

struct bit_string
fe_bit_string(struct frontend *fe, unsigned lanes)
{
   return (struct bit_string){fe_array(fe, struct bit_piece, 2 * lanes)};
}

/* Lanes go in by ascending `start`. No piece is wider than a register. */
void
fe_put_bits(nir_builder *b, struct bit_string *string, nir_def *lane, unsigned start,
            unsigned bits)
{
   if (lane->bit_size == 64) {
      fe_put_bits(b, string, nir_unpack_64_2x32_split_x(b, lane), start, 32);
      fe_put_bits(b, string, nir_unpack_64_2x32_split_y(b, lane), start + 32, bits - 32);
   } else {
      string->pieces[string->count++] = (struct bit_piece){lane, start, bits};
   }
}

/* The first piece that ends after `start`. */
static unsigned
first_piece(const struct bit_string *string, unsigned start)
{
   unsigned low = 0, high = string->count;
   while (low < high) {
      unsigned middle = (low + high) / 2;
      if (string->pieces[middle].start + string->pieces[middle].bits <= start)
         low = middle + 1;
      else
         high = middle;
   }
   return low;
}

/* A lane of `bits`. Bits that no piece holds are zero. */
nir_def *
fe_take_bits(nir_builder *b, const struct bit_string *string, unsigned start,
             unsigned bits)
{
   if (bits > 32) {
      nir_def *low = fe_take_bits(b, string, start, 32);
      nir_def *high = fe_take_bits(b, string, start + 32, bits - 32);
      return nir_pack_64_2x32_split(b, low, fe_resize(b, high, 32));
   }

   unsigned end = start + bits, container = fe_container_bits(bits);
   nir_def *lane = nullptr;

   for (unsigned i = first_piece(string, start);
        i < string->count && string->pieces[i].start < end; i++) {
      const struct bit_piece *piece = &string->pieces[i];
      unsigned from = MAX2(start, piece->start);

      nir_def *part = nir_ushr_imm(b, piece->def, from - piece->start);
      part = nir_ishl_imm(b, fe_resize(b, part, container), from - start);
      if (piece->start + piece->bits > end)
         part = fe_resize(b, part, bits);

      lane = lane ? nir_ior(b, lane, part) : part;
   }
   return lane ? lane : nir_imm_zero(b, 1, container);
}
