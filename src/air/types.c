/* Metal's types, which metadata gives only by name. */
#include <ctype.h>
#include <string.h>

#include "private.h"

static const unsigned scalar_bytes[] = {
   [AIRLIFT_BOOL] = 1,   [AIRLIFT_CHAR] = 1, [AIRLIFT_UCHAR] = 1, [AIRLIFT_SHORT] = 2,
   [AIRLIFT_USHORT] = 2, [AIRLIFT_INT] = 4,  [AIRLIFT_UINT] = 4,  [AIRLIFT_LONG] = 8,
   [AIRLIFT_ULONG] = 8,  [AIRLIFT_HALF] = 2, [AIRLIFT_FLOAT] = 4, [AIRLIFT_BFLOAT] = 2,
};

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

   while (type.scalar < ARRAY_SIZE(scalar_bytes) &&
          !air_skip(&text, scalar_names[type.scalar]))
      type.scalar++;
   if (type.scalar == ARRAY_SIZE(scalar_bytes))
      return (struct air_numeric){0};

   type.scalar_bytes = scalar_bytes[type.scalar];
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
   while (!air_skip(text, dimension_names[dimension])) {
      if (!dimension_names[++dimension])
         return false;
   }
   if (dimension == AIRLIFT_TEXEL_BUFFER)
      air_skip(text, "_1d");

   bool is_flat = dimension == AIRLIFT_2D || dimension == AIRLIFT_CUBE;
   shape->dimension = dimension;
   shape->multisample = dimension == AIRLIFT_2D && air_skip(text, "_ms");
   shape->array = (is_flat || dimension == AIRLIFT_1D) && air_skip(text, "_array");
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
