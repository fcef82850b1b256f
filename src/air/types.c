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

static const char *const dimensions[] = {"1d", "2d", "3d", "cube", "buffer"};

const char *
air_scalar_name(enum air_scalar scalar)
{
   return scalars[scalar].name;
}

const char *
air_dimension_name(enum air_dimension dimension)
{
   return dimensions[dimension];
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
air_skip_shape(const char **text, struct air_shape *shape)
{
   shape->depth = air_skip(text, "depth");
   if (!shape->depth && !air_skip(text, "texture"))
      return false;
   air_skip(text, "_");

   unsigned dimension = 0;
   while (!air_skip(text, dimensions[dimension])) {
      if (++dimension == ARRAY_SIZE(dimensions))
         return false;
   }
   if (dimension == AIR_TEXEL_BUFFER)
      air_skip(text, "_1d");

   bool is_flat = dimension == AIR_2D || dimension == AIR_CUBE;
   shape->dimension = dimension;
   shape->multisample = dimension == AIR_2D && air_skip(text, "_ms");
   shape->array = (is_flat || dimension == AIR_1D) && air_skip(text, "_array");
   return is_flat || !shape->depth;
}

bool
parse_texture_type(struct air_variable *texture)
{
   const char *text = texture->type_name;

   air_skip(&text, "metal::");
   if (air_skip(&text, "array<") || air_skip(&text, "array_ref<"))
      air_skip(&text, "metal::");
   if (!air_skip_shape(&text, &texture->shape) || !air_skip(&text, "<"))
      return false;

   texture->numeric = parse_numeric(text, ",>");
   return texture->numeric.lanes == 1;
}
