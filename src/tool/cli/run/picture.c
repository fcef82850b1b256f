/* Textures in files: raw texels, or PNG with layers and slices one below another. */
#include <png.h>

#include "run.h"

#define MAX_LAYERS 2048

const struct texture_format *
read_format(struct reader name, const char *missing)
{
   const struct texture_format *format =
      texture_format_find(name.json || !missing ? reader_text(name) : missing);

   if (!format)
      reader_fail(name, "is not a format such as rgba8unorm, r16uint or depth32float");
   return format;
}

void
allocate_texture(struct job *job, struct texture *texture)
{
   size_t size = texture_bytes(texture);

   texture->data = size <= MAX_FILE_BYTES ? rzalloc_size(job, size) : nullptr;
   fail_if(!texture->data, job, FAIL_TOO_LARGE,
           "a texture of %zu bytes is past the limit of %u", size, MAX_FILE_BYTES);
}

/* A PNG's bytes are taken as they are, so they mean what they would in the texture. */
static const struct texture_format *
png_format(const struct texture_format *format)
{
   return texture_format_find(format->kind == TEXEL_SRGB          ? "rgba8unorm_srgb"
                              : texture_format_is_integer(format) ? "rgba8uint"
                                                                  : "rgba8unorm");
}

static struct texel_address
address_of_pixel(const struct texture *texture, size_t pixel)
{
   size_t row = pixel / texture->width, slice = row / texture->height;
   return (struct texel_address){pixel % texture->width, row % texture->height,
                                 slice % texture->depth, slice / texture->depth};
}

static size_t
png_rows(const struct texture *texture)
{
   return (size_t)texture->height * texture->depth * texture->layers;
}

static void
fill_level(const struct texture *texture, unsigned level)
{
   unsigned size[3];
   texture_level_size(texture, level, size);

   struct texture small = {
      .width = size[0], .height = size[1], .depth = size[2], .layers = texture->layers};
   struct texture faces = *texture;
   faces.dimension = texture->dimension == TEXTURE_CUBE ? TEXTURE_2D : texture->dimension;
   struct sampler box = {.mag = FILTER_LINEAR,
                         .min = FILTER_LINEAR,
                         .mip = MIP_NEAREST,
                         .max_lod = TEXTURE_MAX_LEVELS};

   for (size_t pixel = 0; pixel < small.width * png_rows(&small); pixel++) {
      struct texel_address at = address_of_pixel(&small, pixel);
      struct texture_lookup lookup = {.layer = at.layer, .lod = (float)level - 1};
      uint32_t xyz[3] = {at.x, at.y, at.z};

      for (unsigned axis = 0; axis < 3; axis++)
         lookup.coord[axis] = ((float)xyz[axis] + 0.5f) / (float)size[axis];
      at.level = level;
      texture_store(texture, at, texture_sample(&faces, &box, &lookup));
   }
}

static void
release_png(void *image)
{
   png_image_free(image);
}

/* nullptr if the file is not a PNG. */
static png_image *
open_png(struct job *job, const char *file, struct bytes contents)
{
   if (contents.size < 8 || png_sig_cmp(contents.data, 0, 8) != 0)
      return nullptr;

   png_image *image = rzalloc(job, png_image);
   image->version = PNG_IMAGE_VERSION;
   ralloc_set_destructor(image, release_png);
   fail_if(!png_image_begin_read_from_memory(image, contents.data, contents.size), job,
           FAIL_CORRUPT, "%s: %s", file, image->message);
   image->format = PNG_FORMAT_RGBA;
   image->flags |= PNG_IMAGE_FLAG_16BIT_sRGB;
   return image;
}

static void
read_png(struct job *job, const char *file, png_image *image,
         const struct texture *texture)
{
   struct texture pixels = {png_format(texture->format),
                            TEXTURE_2D,
                            false,
                            image->width,
                            image->height,
                            1,
                            1,
                            1,
                            1};

   fail_if(image->width != texture->width || image->height != png_rows(texture), job,
           FAIL_USAGE, "%s has %ux%u pixels, but the texture needs %ux%zu", file,
           image->width, image->height, texture->width, png_rows(texture));
   allocate_texture(job, &pixels);
   fail_if(!png_image_finish_read(image, nullptr, pixels.data, 0, nullptr), job,
           FAIL_CORRUPT, "%s: %s", file, image->message);

   for (size_t pixel = 0; pixel < (size_t)image->width * image->height; pixel++) {
      struct texel_address at = address_of_pixel(texture, pixel);
      for (; at.sample < texture->samples; at.sample++)
         texture_store(texture, at, texel_decode(pixels.format, &pixels.data[4 * pixel]));
   }
   for (unsigned level = 1; level < texture->levels; level++)
      fill_level(texture, level);
   ralloc_free(pixels.data);
}

static void
read_size(struct reader size, const png_image *image, struct texture *texture)
{
   unsigned extent[3] = {1, 1, 1};

   if (json_is_string(size.json)) {
      read_extent(size.job, size.document, reader_text(size), 'x', TEXTURE_MAX_SIZE,
                  extent);
   } else if (size.json || !image) {
      extent[0] = reader_integer(size, 1,
                                 texture->dimension == TEXTURE_BUFFER ? MAX_FILE_BYTES
                                                                      : TEXTURE_MAX_SIZE);
   } else {
      extent[0] = MIN2(image->width, TEXTURE_MAX_SIZE);
      extent[1] = CLAMP(image->height / texture->layers, 1, TEXTURE_MAX_SIZE);
   }
   texture->width = extent[0];
   texture->height = extent[1];
   texture->depth = extent[2];

   bool linear = texture->dimension == TEXTURE_1D || texture->dimension == TEXTURE_BUFFER;
   fail_if(
      (linear && extent[1] > 1) || (texture->dimension != TEXTURE_3D && extent[2] > 1) ||
         (texture->dimension == TEXTURE_CUBE && extent[0] != extent[1]),
      size.job, FAIL_USAGE, "%s: %ux%ux%u is no size for a %s texture", size.document,
      extent[0], extent[1], extent[2], texture_dimension_names[texture->dimension]);
}

struct texture
load_texture(struct job *job, const char *file, struct reader settings)
{
   bool zeros = strcmp(file, "zeros") == 0;
   struct bytes contents = zeros ? (struct bytes){0} : file_read(job, file);
   png_image *image = open_png(job, file, contents);
   struct reader layers = reader_key(settings, "layers");
   struct texture texture = {
      .format = read_format(reader_key(settings, "format"), "rgba8unorm"),
      .dimension = reader_choice_or(reader_key(settings, "dimension"),
                                    texture_dimension_names, TEXTURE_2D),
      .array = layers.json,
      .layers = reader_integer_or(layers, 1, MAX_LAYERS, 1),
      .samples = reader_integer_or(reader_key(settings, "samples"), 1, 8, 1),
   };

   texture.layers *= texture.dimension == TEXTURE_CUBE ? 6 : 1;
   read_size(reader_key(settings, "size"), image, &texture);
   texture.levels = reader_integer_or(
      reader_key(settings, "levels"), 1,
      MIN2(util_last_bit(texture.width | texture.height | texture.depth),
           TEXTURE_MAX_LEVELS),
      1);

   fail_if(!zeros && !image && contents.size != texture_bytes(&texture), job, FAIL_USAGE,
           "%s has %zu bytes, but the texture needs %zu", file, contents.size,
           texture_bytes(&texture));
   allocate_texture(job, &texture);
   if (image)
      read_png(job, file, image, &texture);
   else if (!zeros)
      memcpy(texture.data, contents.data, contents.size);
   return texture;
}

/* The mean of a pixel's samples, or the first if they are integers. */
static union texel
resolve(const struct texture *texture, struct texel_address at)
{
   union texel mean = {0};

   if (texture_format_is_integer(texture->format))
      return texture_fetch(texture, at);

   for (; at.sample < texture->samples; at.sample++) {
      union texel texel = texture_fetch(texture, at);
      for (unsigned c = 0; c < 4; c++)
         mean.f[c] += texel.f[c] / (float)texture->samples;
   }
   return mean;
}

void
save_texture(const struct run *run, const char *name, const struct texture *texture)
{
   save_output(run, name, "bin", (struct bytes){texture->data, texture_bytes(texture)});
   if (texture->dimension == TEXTURE_BUFFER || png_rows(texture) > PNG_USER_HEIGHT_MAX)
      return;

   struct texture pixels = {png_format(texture->format),
                            TEXTURE_2D,
                            false,
                            texture->width,
                            png_rows(texture),
                            1,
                            1,
                            1,
                            1};
   allocate_texture(run->job, &pixels);
   for (size_t pixel = 0; pixel < (size_t)pixels.width * pixels.height; pixel++)
      texel_encode(pixels.format, resolve(texture, address_of_pixel(texture, pixel)),
                   &pixels.data[4 * pixel]);

   png_image image = {.version = PNG_IMAGE_VERSION,
                      .width = pixels.width,
                      .height = pixels.height,
                      .format = PNG_FORMAT_RGBA};
   png_alloc_size_t size = PNG_IMAGE_PNG_SIZE_MAX(image);
   uint8_t *file = ralloc_size(pixels.data, size);

   fail_if(!file || !png_image_write_to_memory(&image, file, &size, false, pixels.data, 0,
                                               nullptr),
           run->job, FAIL_IO, "cannot encode %s.png: %s", name, image.message);
   save_output(run, name, "png", (struct bytes){file, size});
   ralloc_free(pixels.data);
}
