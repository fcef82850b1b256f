/* Where texels lie, and access to them one at a time. */
#include "texture.h"

#include "util/u_math.h"

const char *const texture_dimension_names[] = {"1d",   "2d",     "3d",
                                               "cube", "buffer", nullptr};

void
texture_level_size(const struct texture *texture, unsigned level, unsigned size[3])
{
   level = MIN2(level, 31);
   size[0] = u_minify(texture->width, level);
   size[1] = u_minify(texture->height, level);
   size[2] = u_minify(texture->depth, level);
}

static size_t
texels_before(const struct texture *texture, unsigned level)
{
   size_t texels = 0;
   for (unsigned l = 0; l < level; l++) {
      unsigned size[3];
      texture_level_size(texture, l, size);
      texels += (size_t)size[0] * size[1] * size[2] * texture->layers;
   }
   return texels;
}

size_t
texture_bytes(const struct texture *texture)
{
   return texels_before(texture, texture->levels) * texture->samples *
          texture_format_bytes(texture->format);
}

uint8_t *
texture_locate(const struct texture *texture, struct texel_address address)
{
   unsigned size[3];
   texture_level_size(texture, address.level, size);
   if (address.level >= texture->levels || address.layer >= texture->layers ||
       address.x >= size[0] || address.y >= size[1] || address.z >= size[2] ||
       address.sample >= texture->samples)
      return nullptr;

   size_t row = ((size_t)address.layer * size[2] + address.z) * size[1] + address.y;
   size_t texel = texels_before(texture, address.level) + row * size[0] + address.x;
   return texture->data + (texel * texture->samples + address.sample) *
                             texture_format_bytes(texture->format);
}

union texel
texture_fetch(const struct texture *texture, struct texel_address address)
{
   static const uint8_t zeros[sizeof(union texel)];
   const uint8_t *memory = texture_locate(texture, address);
   return texel_decode(texture->format, memory ? memory : zeros);
}

void
texture_store(const struct texture *texture, struct texel_address address,
              union texel texel)
{
   uint8_t *memory = texture_locate(texture, address);
   if (memory)
      texel_encode(texture->format, texel, memory);
}
