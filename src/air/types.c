/* Metal's types, which metadata gives only by name. */
#include <ctype.h>
#include <string.h>

#include "private.h"

static const struct {
   const char *name;
   unsigned bytes;
} scalars[] = {
   [AIR_BOOL] = {"bool", 1},   [AIR_CHAR] = {"char", 1},     [AIR_UCHAR] = {"uchar", 1},
   [AIR_SHORT] = {"short", 2}, [AIR_USHORT] = {"ushort", 2}, [AIR_INT] = {"int", 4},
   [AIR_UINT] = {"uint", 4},   [AIR_LONG] = {"long", 8},     [AIR_ULONG] = {"ulong", 8},
   [AIR_HALF] = {"half", 2},   [AIR_FLOAT] = {"float", 4},   [AIR_BFLOAT] = {"bfloat", 2},
};

static const struct {
   const char *name;
   struct air_shape shape;
} shapes[] = {
   {"1d<", {AIR_1D}},
   {"1d_array<", {AIR_1D, .array = true}},
   {"2d<", {AIR_2D}},
   {"2d_array<", {AIR_2D, .array = true}},
   {"2d_ms<", {AIR_2D, .multisample = true}},
   {"2d_ms_array<", {AIR_2D, .array = true, .multisample = true}},
   {"3d<", {AIR_3D}},
   {"cube<", {AIR_CUBE}},
   {"cube_array<", {AIR_CUBE, .array = true}},
   {"_buffer<", {AIR_TEXEL_BUFFER}},
};

const char *
air_scalar_name(enum air_scalar scalar)
{
   return scalars[scalar].name;
}

const char *
air_access_name(enum air_access access)
{
   static const char *const names[] = {"sample", "read", "write", "read_write"};
   return names[access];
}

/* A vector's or matrix's dimension, or 1 if there is none. */
static unsigned
skip_dimension(const char **text)
{
   return **text >= '2' && **text <= '4' ? *(*text)++ - '0' : 1;
}

/* The type that `text` starts with, which one of `terminators` or its end must follow. */
static struct air_numeric
parse_numeric(const char *text, const char *terminators)
{
   struct air_numeric type = {.columns = 1};

   air_skip(&text, "metal::");
   type.atomic = air_skip(&text, "_atomic<") || air_skip(&text, "atomic<") ||
                 air_skip(&text, "atomic_");
   type.packed = air_skip(&text, "packed_");

   while (type.scalar < ARRAY_SIZE(scalars) &&
          !air_skip(&text, scalars[type.scalar].name))
      type.scalar++;
   if (type.scalar == ARRAY_SIZE(scalars))
      return (struct air_numeric){0};

   type.scalar_bytes = scalars[type.scalar].bytes;
   type.lanes = skip_dimension(&text);
   if (type.lanes > 1 && text[0] == 'x' && isdigit((unsigned char)text[1])) {
      text++;
      type.columns = type.lanes;
      type.lanes = skip_dimension(&text);
   }
   return strchr(type.atomic ? ",>" : terminators, *text) ? type
                                                          : (struct air_numeric){0};
}

struct air_numeric
air_parse_numeric(const char *type_name)
{
   return parse_numeric(type_name, "");
}

bool
parse_texture_type(struct air_variable *texture)
{
   const char *text = texture->type_name;

   air_skip(&text, "metal::");
   if (air_skip(&text, "array<") || air_skip(&text, "array_ref<"))
      air_skip(&text, "metal::");

   bool depth = air_skip(&text, "depth");
   if (!depth && !air_skip(&text, "texture"))
      return false;

   for (unsigned i = 0; i < ARRAY_SIZE(shapes); i++) {
      if (air_skip(&text, shapes[i].name)) {
         texture->shape = shapes[i].shape;
         texture->shape.depth = depth;
         texture->numeric = parse_numeric(text, ",>");
         return texture->numeric.lanes == 1;
      }
   }
   return false;
}
