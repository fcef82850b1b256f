/* Level selection, wrapping and filtering, by the formulas that Metal and Vulkan share.
 */
#include "texture.h"

#include <math.h>

#include "util/u_math.h"

/* Coordinates and levels of detail have eight fractional bits. */
#define FRACTION_BITS 8
#define ONE (1 << FRACTION_BITS)

/* For each cube face, the axes and signs of s and t. Face f looks along axis f / 2. */
static const struct {
   int s_axis, s_sign, t_axis, t_sign;
} faces[6] = {
   {2, -1, 1, -1}, {2, 1, 1, -1}, {0, 1, 2, 1},
   {0, 1, 2, -1},  {0, 1, 1, -1}, {0, -1, 1, -1},
};

/* One lookup on one level, with a cube's direction resolved to a face. */
struct site {
   const struct texture *texture;
   const struct sampler *sampler;
   const struct texture_lookup *lookup;
   unsigned axes, size[3], level, layer, face;
   int64_t position[3]; /* in 1/256 of a texel */
};

static unsigned
axis_count(const struct texture *texture)
{
   switch (texture->dimension) {
   case TEXTURE_3D:
      return 3;
   case TEXTURE_2D:
   case TEXTURE_CUBE:
      return 2;
   default:
      return 1;
   }
}

static unsigned
select_face(const double direction[3])
{
   double x = fabs(direction[0]), y = fabs(direction[1]), z = fabs(direction[2]);
   unsigned axis = z >= x && z >= y ? 2 : y >= x ? 1 : 0;
   return 2 * axis + (direction[axis] < 0);
}

/* Replaces a direction with its place on the face, from 0 to 1. */
static void
project(unsigned face, double v[3])
{
   double major = fabs(v[face / 2]);
   double s = faces[face].s_sign * v[faces[face].s_axis];
   double t = faces[face].t_sign * v[faces[face].t_axis];
   v[0] = (s / major + 1) / 2;
   v[1] = (t / major + 1) / 2;
}

static double
footprint(const struct texture *texture, const struct sampler *sampler,
          const float coord[3], const float derivative[3])
{
   double d[3] = {derivative[0], derivative[1], derivative[2]};

   if (texture->dimension == TEXTURE_CUBE) {
      double v[3] = {coord[0], coord[1], coord[2]};
      unsigned face = select_face(v), major = face / 2;
      int axes[2] = {faces[face].s_axis, faces[face].t_axis};
      for (unsigned i = 0; i < 2; i++) {
         d[i] = (derivative[axes[i]] * v[major] - v[axes[i]] * derivative[major]) /
                (2 * v[major] * v[major]);
      }
   }

   unsigned size[3];
   double squares = 0;
   texture_level_size(texture, 0, size);
   for (unsigned i = 0; i < axis_count(texture); i++) {
      double texels = sampler->pixel_coordinates ? d[i] : d[i] * size[i];
      squares += texels * texels;
   }
   return sqrt(squares);
}

float
texture_lod(const struct texture *texture, const struct sampler *sampler,
            const float coord[3], const float dx[3], const float dy[3])
{
   return (float)log2(fmax(footprint(texture, sampler, coord, dx),
                           footprint(texture, sampler, coord, dy)));
}

static float
to_fixed_point(float lod)
{
   return floorf(lod * ONE) / ONE;
}

/* Above zero means minification, even where the texture has one level. */
static float
sampler_lod(const struct sampler *sampler, float lod)
{
   lod = to_fixed_point(lod) + to_fixed_point(sampler->lod_bias);
   return fminf(fmaxf(lod, to_fixed_point(sampler->min_lod)),
                to_fixed_point(sampler->max_lod));
}

float
texture_clamp_lod(const struct texture *texture, const struct sampler *sampler, float lod)
{
   unsigned last = sampler->mip == MIP_NONE ? 0 : texture->levels - 1;
   return fminf(fmaxf(sampler_lod(sampler, lod), 0), (float)last);
}

static struct site
find_site(const struct texture *texture, const struct sampler *sampler,
          const struct texture_lookup *lookup, unsigned level)
{
   struct site site = {texture, sampler, lookup, axis_count(texture), .level = level};
   double v[3] = {lookup->coord[0], lookup->coord[1], lookup->coord[2]};

   if (texture->dimension == TEXTURE_CUBE) {
      site.layer = 6 * MIN2(lookup->layer, texture->layers / 6 - 1);
      site.face = select_face(v);
      project(site.face, v);
   } else {
      site.layer = MIN2(lookup->layer, texture->layers - 1);
   }

   texture_level_size(texture, level, site.size);
   for (unsigned i = 0; i < site.axes; i++) {
      double texels = sampler->pixel_coordinates ? v[i] : v[i] * site.size[i];
      texels = isnan(texels) ? 0 : CLAMP(texels, -0x1p40, 0x1p40);
      site.position[i] = (int64_t)floor(texels * ONE) + (int64_t)lookup->offset[i] * ONE;
   }
   return site;
}

/* Negative for the border. */
static int64_t
wrap(enum sampler_wrap mode, int64_t i, int64_t size)
{
   int64_t mirrored = i < 0 ? -1 - i : i;

   switch (mode) {
   case WRAP_REPEAT:
      return (i % size + size) % size;
   case WRAP_MIRRORED_REPEAT:
      mirrored %= 2 * size;
      return mirrored < size ? mirrored : 2 * size - 1 - mirrored;
   case WRAP_CLAMP_TO_BORDER:
      return i < size ? i : -1;
   case WRAP_MIRROR_CLAMP_TO_EDGE:
      return MIN2(mirrored, size - 1);
   default:
      return CLAMP(i, 0, size - 1);
   }
}

/* A texel past the face's edge is on the face that its direction meets. */
static union texel
fetch_from_cube(const struct site *site, const int64_t at[3])
{
   unsigned face = site->face;
   double size = site->size[0], v[3];

   v[face / 2] = face & 1 ? -1 : 1;
   v[faces[face].s_axis] = faces[face].s_sign * ((2 * (double)at[0] + 1) / size - 1);
   v[faces[face].t_axis] = faces[face].t_sign * ((2 * (double)at[1] + 1) / size - 1);
   face = select_face(v);
   project(face, v);

   return texture_fetch(site->texture, (struct texel_address){
                                          .x = (uint32_t)CLAMP(v[0] * size, 0, size - 1),
                                          .y = (uint32_t)CLAMP(v[1] * size, 0, size - 1),
                                          .layer = site->layer + face,
                                          .level = site->level,
                                       });
}

static union texel
border_texel(const struct texture_format *format, enum sampler_border border)
{
   uint32_t one = texture_format_is_integer(format) ? 1 : fui(1);
   union texel texel = {0};

   for (unsigned c = 0; c < MIN2(format->channels, 3); c++)
      texel.u[c] = border == BORDER_OPAQUE_WHITE ? one : 0;
   texel.u[3] = border != BORDER_TRANSPARENT_BLACK || format->channels < 4 ? one : 0;
   return texel;
}

static union texel
fetch_wrapped(const struct site *site, const int64_t at[3])
{
   if (site->texture->dimension == TEXTURE_CUBE)
      return fetch_from_cube(site, at);

   uint32_t inside[3] = {0};
   for (unsigned i = 0; i < site->axes; i++) {
      int64_t wrapped = wrap(site->sampler->wrap[i], at[i], site->size[i]);
      if (wrapped < 0)
         return border_texel(site->texture->format, site->sampler->border);
      inside[i] = wrapped;
   }
   return texture_fetch(
      site->texture,
      (struct texel_address){inside[0], inside[1], inside[2], site->layer, site->level});
}

/* The functions are sets of less, equal and greater. */
bool
sampler_compare(enum sampler_compare function, float a, float b)
{
   if (isunordered(a, b))
      return function == SAMPLER_NOT_EQUAL || function == SAMPLER_ALWAYS;
   return function & (a < b ? SAMPLER_LESS : a > b ? SAMPLER_GREATER : SAMPLER_EQUAL);
}

/* A texel, or the result of comparing with it. */
static union texel
tap(const struct site *site, const int64_t at[3])
{
   union texel texel = fetch_wrapped(site, at);
   if (!site->lookup->compare)
      return texel;

   float reference = site->lookup->reference, depth = texel.f[0];
   if (site->texture->format->kind == TEXEL_UNORM)
      reference = SATURATE(reference);

   return (union texel){
      .f = {sampler_compare(site->sampler->compare, reference, depth), 0, 0, 1}};
}

/* Bit i of `corner` picks the upper texel along axis i. Returns its weight. */
static double
linear_corner(const struct site *site, unsigned corner, int64_t at[3])
{
   double weight = 1;
   for (unsigned i = 0; i < site->axes; i++) {
      int64_t position = site->position[i] - ONE / 2;
      double fraction = (double)(position & (ONE - 1)) / ONE;
      bool upper = corner & (1u << i);
      at[i] = (position >> FRACTION_BITS) + upper;
      weight *= upper ? fraction : 1 - fraction;
   }
   return weight;
}

static union texel
nearest(const struct site *site)
{
   int64_t at[3];
   for (unsigned i = 0; i < 3; i++)
      at[i] = site->position[i] >> FRACTION_BITS;
   return tap(site, at);
}

struct blend {
   bool started;
   double channel[4];
};

/* A texel without weight has no say, even if it is infinite. */
static void
blend_in(struct blend *blend, enum sampler_reduction reduction, union texel texel,
         double weight)
{
   if (weight == 0)
      return;

   for (unsigned c = 0; c < 4; c++) {
      double *so_far = &blend->channel[c], value = texel.f[c];
      if (reduction == REDUCTION_AVERAGE)
         *so_far = blend->started ? *so_far + value * weight : value * weight;
      else if (!blend->started)
         *so_far = value;
      else
         *so_far =
            reduction == REDUCTION_MIN ? fmin(*so_far, value) : fmax(*so_far, value);
   }
   blend->started = true;
}

static void
filter_level(struct blend *blend, const struct site *site, enum sampler_filter filter,
             double weight)
{
   if (filter == FILTER_NEAREST) {
      blend_in(blend, site->sampler->reduction, nearest(site), weight);
      return;
   }

   for (unsigned corner = 0; corner < 1u << site->axes; corner++) {
      int64_t at[3] = {0};
      double share = linear_corner(site, corner, at);
      blend_in(blend, site->sampler->reduction, tap(site, at), weight * share);
   }
}

union texel
texture_sample(const struct texture *texture, const struct sampler *sampler,
               const struct texture_lookup *lookup)
{
   bool integer = texture_format_is_integer(texture->format);
   float lod = texture_clamp_lod(texture, sampler, lookup->lod);
   if (sampler->mip != MIP_LINEAR || integer)
      lod = ceilf(lod - 0.5f);

   unsigned level = (unsigned)fabsf(lod);
   struct site site = find_site(texture, sampler, lookup, level);
   if (integer)
      return nearest(&site);

   enum sampler_filter filter =
      sampler_lod(sampler, lookup->lod) > 0 ? sampler->min : sampler->mag;
   double fraction = lod - (float)level;
   struct blend blend = {0};

   filter_level(&blend, &site, filter, 1 - fraction);
   if (fraction > 0) {
      site = find_site(texture, sampler, lookup, level + 1);
      filter_level(&blend, &site, filter, fraction);
   }

   union texel result;
   for (unsigned c = 0; c < 4; c++)
      result.f[c] = (float)blend.channel[c];
   return result;
}

union texel
texture_gather(const struct texture *texture, const struct sampler *sampler,
               const struct texture_lookup *lookup, unsigned channel)
{
   static const unsigned corners[4] = {2, 3, 1, 0};
   struct site site = find_site(texture, sampler, lookup, 0);
   union texel result;

   for (unsigned i = 0; i < 4; i++) {
      int64_t at[3] = {0};
      linear_corner(&site, corners[i], at);
      result.u[i] = tap(&site, at).u[lookup->compare ? 0 : channel];
   }
   return result;
}
