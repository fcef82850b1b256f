/* simdgroup_matrix: 8x8 matrices spread over a SIMD group, in Apple's layout.
 *
 * A lane holds two neighbours in a row. With the lane's bits as 43210, the row is 421
 * and the column is 30e, where e picks the element. Code that reads thread_elements()
 * depends on this.
 */

#include "arithmetic.h"
#include "translation.h"

#define ORDER 8

static nir_def *
coordinate(struct frontend *fe, bool is_row)
{
   nir_builder *b = &fe->b;
   fe_enter_top(fe);
   nir_def *lane = fe_simd_lane(fe);
   nir_def *high = nir_iand_imm(b, nir_ushr_imm(b, lane, is_row ? 2 : 1), 4);
   nir_def *low = is_row ? nir_iand_imm(b, nir_ushr_imm(b, lane, 1), 3)
                         : nir_iand_imm(b, nir_ishl_imm(b, lane, 1), 2);
   nir_def *both = nir_ior(b, high, low);
   fe_leave_top(fe);
   return both;
}

static nir_def *
own_row(struct frontend *fe)
{
   return coordinate(fe, true);
}

/* Of element 0. */
static nir_def *
own_column(struct frontend *fe)
{
   return coordinate(fe, false);
}

/* What to xor a lane with, to xor its row or its column with `change`. */
static unsigned
row_change(unsigned change)
{
   return (change & 4) << 2 | (change & 3) << 1;
}

static unsigned
column_change(unsigned change)
{
   return (change & 4) << 1 | (change & 2) >> 1;
}

static struct value *
initialise(struct frontend *fe, const struct call *call)
{
   nir_builder *b = &fe->b;
   bool diagonal = call->row->data;
   nir_def *x = fe_scalar(fe, call_operand(call, 0));
   struct value *matrix = fe_new_value(fe, MATRIX_LANES);

   for (unsigned e = 0; e < MATRIX_LANES; e++) {
      nir_def *zero = nir_imm_zero(b, 1, x->bit_size);
      matrix->lane[e] =
         diagonal
            ? nir_bcsel(b, nir_ieq(b, own_row(fe), nir_iadd_imm(b, own_column(fe), e)), x,
                        zero)
            : x;
   }
   return matrix;
}

/* Multiplication. Lane (r, c) sums A[r][k] * B[k][c] over k = r ^ i, for i from 0 to 7:
 * in that order every exchange is a shuffle by a constant xor.
 */

static nir_def *
from_lane(nir_builder *b, nir_def *x, unsigned change)
{
   return change ? nir_shuffle_xor(b, x, nir_imm_int(b, (int)change)) : x;
}

static nir_def *
float_element(struct frontend *fe, LLVMValueRef matrix, unsigned e)
{
   return math_convert_float(fe, fe_value(fe, matrix)->lane[e],
                             LLVMGetElementType(LLVMTypeOf(matrix)),
                             LLVMFloatTypeInContext(fe->module->context));
}

/* If `condition` holds, x[i] becomes x[i ^ bit]. */
static void
swap_if(nir_builder *b, nir_def *condition, nir_def **x, unsigned count, unsigned bit)
{
   for (unsigned i = 0; i < count; i++) {
      if (i & bit)
         continue;

      nir_def *first = x[i], *second = x[i | bit];
      x[i] = nir_bcsel(b, condition, second, first);
      x[i | bit] = nir_bcsel(b, condition, first, second);
   }
}

/* x[i] = A[r][r ^ i] */
static void
gather_row(struct frontend *fe, LLVMValueRef a, nir_def **x)
{
   nir_builder *b = &fe->b;
   nir_def *skew = nir_ixor(b, own_row(fe), own_column(fe));

   /* Bit 0 of the skew is the same along a row, so it is undone before the exchange. */
   for (unsigned e = 0; e < MATRIX_LANES; e++)
      x[e] = float_element(fe, a, e);
   swap_if(b, nir_test_mask(b, skew, 1), x, MATRIX_LANES, 1);

   for (unsigned i = MATRIX_LANES; i < ORDER; i++)
      x[i] = from_lane(b, x[i % MATRIX_LANES], column_change(i));
   swap_if(b, nir_test_mask(b, skew, 2), x, ORDER, 2);
   swap_if(b, nir_test_mask(b, skew, 4), x, ORDER, 4);
}

/* x[8 * e + i] = B[r ^ i][c + e] */
static void
gather_columns(struct frontend *fe, LLVMValueRef matrix, nir_def **x)
{
   for (unsigned e = 0; e < MATRIX_LANES; e++) {
      nir_def *own = float_element(fe, matrix, e);
      for (unsigned i = 0; i < ORDER; i++)
         x[ORDER * e + i] = from_lane(&fe->b, own, row_change(i));
   }
}

/* Tiled code multiplies each operand by several others, so a block gathers it once. */
static nir_def **
gathered(struct frontend *fe, const struct call *call, unsigned operand)
{
   struct gathers {
      LLVMBasicBlockRef block;
      nir_def *x[2][ORDER * MATRIX_LANES];
   };

   LLVMValueRef matrix = call_operand(call, operand);
   LLVMBasicBlockRef block = LLVMGetInstructionParent(call->instruction);
   struct gathers *known = lookup(fe->state->matrix_operands, matrix);

   if (!known || known->block != block) {
      known = fe_array(fe, struct gathers, 1);
      known->block = block;
      _mesa_hash_table_insert(fe->state->matrix_operands, matrix, known);
   }
   if (!known->x[operand][0])
      (operand == 0 ? gather_row : gather_columns)(fe, matrix, known->x[operand]);
   return known->x[operand];
}

/* In float, whatever the types. Metal leaves the order and the rounding open. */
static struct value *
multiply(struct frontend *fe, const struct call *call)
{
   nir_builder *b = &fe->b;
   fe->shader->uses_simd_groups = true;
   nir_def **row = gathered(fe, call, 0), **columns = gathered(fe, call, 1);
   struct value *product = fe_new_value(fe, MATRIX_LANES);

   for (unsigned e = 0; e < MATRIX_LANES; e++) {
      nir_def *sum =
         call->operand_count > 2 ? float_element(fe, call_operand(call, 2), e) : nullptr;

      b->fp_math_ctrl = nir_fp_no_fast_math;
      for (unsigned i = 0; i < ORDER; i++) {
         nir_def *term = nir_fmul(b, row[i], columns[ORDER * e + i]);
         sum = sum ? nir_fadd(b, term, sum) : term;
      }

      product->lane[e] =
         math_convert_float(fe, sum, LLVMFloatTypeInContext(fe->module->context),
                            LLVMGetElementType(call->type));
   }
   return product;
}

/* Loads and stores */

static nir_def *
word_of(struct frontend *fe, const struct call *call, unsigned operand, unsigned lane)
{
   return nir_u2u32(&fe->b, fe_value(fe, call_operand(call, operand))->lane[lane]);
}

/* Where this lane's element `e` is. The operands from `at` are the pointer and either
 *
 *    row stride, origin, transpose              up to AIR 2.7
 *    extent, (x stride, y stride), origin       from AIR 2.8
 */
static struct pointer
element_address(struct frontend *fe, const struct call *call, unsigned at,
                LLVMTypeRef element, unsigned e)
{
   nir_builder *b = &fe->b;
   nir_def *x = own_column(fe), *y = own_row(fe);
   nir_def *x_stride = nir_imm_int(b, 1), *y_stride = word_of(fe, call, at + 1, 0), *step;
   unsigned origin = at + 2, size = fe_bits(element) / 8;

   if (LLVMGetTypeKind(LLVMTypeOf(call_operand(call, at + 1))) == LLVMVectorTypeKind) {
      step = x_stride = word_of(fe, call, at + 2, 0);
      y_stride = word_of(fe, call, at + 2, 1);
      origin = at + 3;
   } else {
      nir_def *transposed = fe_scalar(fe, call_operand(call, at + 3));
      nir_def *column = x;
      x = nir_bcsel(b, transposed, y, column);
      y = nir_bcsel(b, transposed, column, y);
      step = nir_bcsel(b, transposed, y_stride, x_stride);
   }

   nir_def *position[] = {nir_iadd(b, x, word_of(fe, call, origin, 0)),
                          nir_iadd(b, y, word_of(fe, call, origin, 1))};
   struct pointer first =
      fe_advance_2d(fe, fe_pointer(fe, call_operand(call, at)), position,
                    (nir_def *[]){x_stride, y_stride}, size);
   return fe_advance(fe, first, nir_imul_imm(b, step, (uint64_t)e * size));
}

static struct value *
load(struct frontend *fe, const struct call *call)
{
   LLVMTypeRef element = LLVMGetElementType(call->type);
   struct value *matrix = fe_new_value(fe, MATRIX_LANES);

   for (unsigned e = 0; e < MATRIX_LANES; e++) {
      matrix->lane[e] = fe_load_at(fe, element_address(fe, call, 0, element, e), element,
                                   fe_bits(element) / 8, 0)
                           ->lane[0];
   }
   return matrix;
}

static struct value *
store(struct frontend *fe, const struct call *call)
{
   LLVMValueRef matrix = call_operand(call, 0);
   LLVMTypeRef element = LLVMGetElementType(LLVMTypeOf(matrix));

   for (unsigned e = 0; e < MATRIX_LANES; e++) {
      fe_store_at(fe, element_address(fe, call, 1, element, e), element,
                  fe_bits(element) / 8, 0,
                  fe_value_of(fe, fe_value(fe, matrix)->lane[e]));
   }
   return nullptr;
}

#define NAME(operation) "air.simdgroup_matrix_8x8_" operation

const struct intrinsic fe_matrix_intrinsics[] = {
   {NAME("init_filled"), "M e", .emit = initialise, false, .crosses_threads = true},
   {NAME("init_diag"), "M e", .emit = initialise, true, .crosses_threads = true},
   {NAME("multiply"), "M M M", .emit = multiply, .crosses_threads = true},
   {NAME("multiply_accumulate"), "M M M M", .emit = multiply, .crosses_threads = true},
   {NAME("load"), "M p i64 v2i64 i1", .emit = load, .crosses_threads = true},
   {NAME("load"), "M p v2i64 v2i64 v2i64", .emit = load, .crosses_threads = true},
   {NAME("store"), "void M p i64 v2i64 i1", .emit = store, .crosses_threads = true},
   {NAME("store"), "void M p v2i64 v2i64 v2i64", .emit = store, .crosses_threads = true},
   {0},
};
