/* The fixed-function stages after the vertex function.
 *
 * Triangles are rasterised in homogeneous coordinates (Olano and Greer, 1997), so they
 * need no clipping, and the edge functions are the perspective weights.
 */
#include <math.h>

#include "raster.h"

/* Quads for each run of the fragment function. */
#define BATCH 64

#define MAX_POINT_SIZE 511

struct triangle {
   const struct raster *raster;
   const struct sim_vertex *const *corners;
   /* Edge k at (x, y, 1), times `scale`, is corner k's weight over w. The two are kept
    * apart so that neighbours agree exactly on their common edge.
    */
   double edges[3][3], scale;
   struct sim_quad common;

   struct sim_quad quads[BATCH];
   unsigned visible[BATCH][4]; /* the covered samples that passed any early test */
   unsigned quad_count;
};

/* A place in the triangle's plane. */
struct point {
   double weights[3], z, inverse_w;
   bool covered;
};

static struct point
point_at(const struct triangle *triangle, double x, double y)
{
   struct point point = {.covered = true};

   for (unsigned k = 0; k < 3; k++) {
      const double *edge = triangle->edges[k];
      double weight = point.weights[k] =
         (edge[0] * x + edge[1] * y + edge[2]) * triangle->scale;
      double inwards = (edge[0] != 0 ? edge[0] : edge[1]) * triangle->scale;

      /* A point on an edge belongs to the triangle to its right, or else below it. */
      point.covered &= weight != 0 ? weight > 0 : inwards > 0;
      point.inverse_w += weight;
      point.z += weight * triangle->corners[k]->position[2];
   }

   point.covered &= (float)point.z >= 0 && (float)point.z <= 1;
   for (unsigned i = 0; point.covered && i < SIM_MAX_CLIP_DISTANCES; i++) {
      double distance = 0;
      for (unsigned k = 0; k < 3; k++)
         distance += point.weights[k] * triangle->corners[k]->clip_distances[i];
      point.covered = distance >= 0;
   }
   return point;
}

static struct point
sample_point(const struct triangle *triangle, unsigned x, unsigned y, unsigned sample)
{
   unsigned samples = triangle->raster->draw.samples;
   return point_at(triangle, x + (double)sim_sample_position(samples, sample, 0),
                   y + (double)sim_sample_position(samples, sample, 1));
}

/* Writes the depth too, if it passes. */
static bool
test_depth(const struct raster *raster, struct texel_address at, float z)
{
   if (!raster->depth.data)
      return true;

   bool passes =
      sampler_compare(raster->depth_compare, z, texture_fetch(&raster->depth, at).f[0]);
   if (passes && raster->depth_write)
      texture_store(&raster->depth, at, (union texel){.f[0] = z});
   return passes;
}

static union texel
blend(enum blend mode, union texel source, union texel old)
{
   float alpha = source.f[3];

   for (unsigned c = 0; c < 4; c++) {
      source.f[c] = source.f[c] * (mode == BLEND_ALPHA && c < 3 ? alpha : 1) +
                    old.f[c] * (mode == BLEND_ADD ? 1 : 1 - alpha);
   }
   return source;
}

static void
write_fragment(const struct triangle *triangle, const struct sim_fragment *fragment,
               unsigned visible)
{
   const struct raster *raster = triangle->raster;
   struct texel_address at = {(uint32_t)fragment->position[0],
                              (uint32_t)fragment->position[1]};

   u_foreach_bit (sample, visible & (raster->writes_mask ? fragment->sample_mask : ~0u)) {
      float z = raster->writes_depth
                   ? SATURATE(fragment->depth)
                   : (float)sample_point(triangle, at.x, at.y, sample).z;
      at.sample = sample;
      if (!raster->early_tests && !test_depth(raster, at, z))
         continue;

      u_foreach_bit (i, raster->written_targets & BITFIELD_MASK(raster->target_count)) {
         union texel color = fragment->colors[i];
         if (raster->blends[i] != BLEND_NONE)
            color =
               blend(raster->blends[i], color, texture_fetch(&raster->targets[i], at));
         texture_store(&raster->targets[i], at, color);
      }
   }
}

static void
shade(struct triangle *triangle)
{
   if (triangle->quad_count == 0)
      return;

   sim_run_quads(triangle->raster->fragment, &triangle->raster->draw, triangle->quads,
                 triangle->quad_count);
   for (unsigned i = 0; i < 4 * triangle->quad_count; i++) {
      const struct sim_fragment *fragment = &triangle->quads[i / 4].lanes[i % 4];
      if (!fragment->discarded)
         write_fragment(triangle, fragment, triangle->visible[i / 4][i % 4]);
   }
   triangle->quad_count = 0;
}

static void
set_weights(const struct triangle *triangle, struct sim_fragment *fragment,
            enum sim_sampling sampling, struct point point)
{
   fragment->perspective[sampling] =
      (struct sim_weights){(float)(point.weights[1] / point.inverse_w),
                           (float)(point.weights[2] / point.inverse_w)};
   fragment->linear[sampling] =
      (struct sim_weights){(float)(point.weights[1] * triangle->corners[1]->position[3]),
                           (float)(point.weights[2] * triangle->corners[2]->position[3])};
}

/* `shaded` is the one sample that the function runs for, or negative for the pixel. */
static struct sim_fragment
make_fragment(const struct triangle *triangle, unsigned x, unsigned y, unsigned coverage,
              int shaded)
{
   const struct raster *raster = triangle->raster;
   unsigned samples = raster->draw.samples, sample = MAX2(shaded, 0);
   struct point center = point_at(triangle, x + 0.5, y + 0.5);
   struct point own = shaded < 0 ? center : sample_point(triangle, x, y, sample);
   bool partial = coverage && coverage != BITFIELD_MASK(samples);

   struct sim_fragment fragment = {
      .position = {(float)x +
                      (shaded < 0 ? 0.5f : sim_sample_position(samples, sample, 0)),
                   (float)y +
                      (shaded < 0 ? 0.5f : sim_sample_position(samples, sample, 1)),
                   (float)own.z, (float)own.inverse_w},
      .coverage = coverage,
   };
   set_weights(triangle, &fragment, SIM_CENTER, center);
   set_weights(triangle, &fragment, SIM_SAMPLE, own);
   set_weights(triangle, &fragment, SIM_CENTROID,
               partial ? sample_point(triangle, x, y, ffs((int)coverage) - 1) : center);

   for (unsigned i = 0; raster->reads_targets && i < raster->target_count; i++)
      fragment.colors[i] = texture_fetch(&raster->targets[i],
                                         (struct texel_address){x, y, .sample = sample});
   return fragment;
}

/* Sets of a pixel's samples. */
struct coverage {
   unsigned covered, visible;
};

static struct coverage
cover(const struct triangle *triangle, unsigned x, unsigned y)
{
   const struct raster *raster = triangle->raster;
   struct coverage coverage = {0};

   if (x >= raster->width || y >= raster->height)
      return coverage;

   for (unsigned sample = 0; sample < raster->draw.samples; sample++) {
      struct point point = sample_point(triangle, x, y, sample);
      struct texel_address at = {x, y, .sample = sample};

      coverage.covered |= point.covered << sample;
      if (point.covered &&
          (!raster->early_tests || test_depth(raster, at, (float)point.z)))
         coverage.visible |= BITFIELD_BIT(sample);
   }
   if (raster->post_depth_coverage)
      coverage.covered = coverage.visible;
   return coverage;
}

static void
visit_quad(struct triangle *triangle, unsigned x, unsigned y)
{
   bool each_sample = sim_shades_samples(triangle->raster->fragment);
   struct coverage pixels[4];
   unsigned any = 0;

   for (unsigned lane = 0; lane < 4; lane++) {
      pixels[lane] = cover(triangle, x + lane % 2, y + lane / 2);
      any |= pixels[lane].visible;
   }

   u_foreach_bit (sample, each_sample ? any : any != 0) {
      struct sim_quad *quad = &triangle->quads[triangle->quad_count];
      unsigned *visible = triangle->visible[triangle->quad_count++];
      unsigned shaded = each_sample ? BITFIELD_BIT(sample) : ~0u;

      *quad = triangle->common;
      quad->sample_id = sample;
      for (unsigned lane = 0; lane < 4; lane++) {
         visible[lane] = pixels[lane].visible & shaded;
         quad->lanes[lane] =
            make_fragment(triangle, x + lane % 2, y + lane / 2,
                          visible[lane] ? pixels[lane].covered & shaded : 0,
                          each_sample ? (int)sample : -1);
      }
      if (triangle->quad_count == BATCH)
         shade(triangle);
   }
}

/* Returns twice the signed area, times the corners' w: positive if they run clockwise. */
static double
set_up_edges(struct triangle *triangle, double v[3][3])
{
   for (unsigned k = 0; k < 3; k++) {
      const double *a = v[(k + 1) % 3], *b = v[(k + 2) % 3];
      for (unsigned i = 0; i < 3; i++)
         triangle->edges[k][i] =
            a[(i + 1) % 3] * b[(i + 2) % 3] - a[(i + 2) % 3] * b[(i + 1) % 3];
   }

   const double *edge = triangle->edges[0];
   return edge[0] * v[0][0] + edge[1] * v[0][1] + edge[2] * v[0][2];
}

/* A triangle that passes behind the eye may cover anything. */
static void
find_bounds(double v[3][3], unsigned axis, unsigned size, unsigned bounds[2])
{
   double least = INFINITY, most = -INFINITY;

   for (unsigned k = 0; k < 3; k++) {
      least = fmin(least, v[k][2] > 0 ? v[k][axis] / v[k][2] : 0);
      most = fmax(most, v[k][2] > 0 ? v[k][axis] / v[k][2] : size);
   }
   bounds[0] = (unsigned)CLAMP(least, 0, size) & ~1u;
   bounds[1] = (unsigned)CLAMP(ceil(most), 0, size);
}

static void
rasterise(const struct raster *raster, const struct sim_vertex *const corners[3],
          const struct sim_quad *common, bool is_point)
{
   struct triangle triangle;
   double v[3][3];
   unsigned xs[2], ys[2];

   triangle.raster = raster;
   triangle.corners = corners;
   triangle.common = *common;
   triangle.quad_count = 0;
   for (unsigned k = 0; k < 3; k++) {
      const float *position = corners[k]->position;
      v[k][0] = ((double)position[3] + position[0]) * raster->width / 2;
      v[k][1] = ((double)position[3] - position[1]) * raster->height / 2;
      v[k][2] = position[3];
      triangle.common.corners[k] = corners[k]->varyings;
   }

   double area = set_up_edges(&triangle, v);
   bool front = triangle.common.front_facing =
      is_point || (area > 0) != raster->counter_clockwise;
   if (!isnormal(area) || (!is_point && raster->cull == (front ? CULL_FRONT : CULL_BACK)))
      return;

   triangle.scale = 1 / area;
   find_bounds(v, 0, raster->width, xs);
   find_bounds(v, 1, raster->height, ys);
   for (unsigned y = ys[0]; y < ys[1]; y += 2) {
      for (unsigned x = xs[0]; x < xs[1]; x += 2)
         visit_quad(&triangle, x, y);
   }
   shade(&triangle);
}

void
raster_triangle(const struct raster *raster, const struct sim_vertex *const corners[3],
                unsigned primitive_id)
{
   struct sim_quad common = {.primitive_id = primitive_id,
                             .layer = corners[0]->layer,
                             .viewport = corners[0]->viewport};
   rasterise(raster, corners, &common, false);
}

/* A point is a square of two triangles. */
void
raster_point(const struct raster *raster, const struct sim_vertex *vertex,
             unsigned primitive_id)
{
   struct sim_quad common = {
      .primitive_id = primitive_id, .layer = vertex->layer, .viewport = vertex->viewport};
   float reach = CLAMP(vertex->point_size, 1, MAX_POINT_SIZE) * vertex->position[3];

   for (unsigned half = 0; half < 2; half++) {
      struct sim_vertex corners[3] = {*vertex, *vertex, *vertex};

      for (unsigned k = 0; k < 3; k++) {
         unsigned corner = half + k;
         float s = common.point_coord[k][0] = (float)(corner & 1);
         float t = common.point_coord[k][1] = (float)(corner >> 1);
         corners[k].position[0] += (2 * s - 1) * reach / (float)raster->width;
         corners[k].position[1] -= (2 * t - 1) * reach / (float)raster->height;
      }
      rasterise(raster,
                (const struct sim_vertex *[]){&corners[0], &corners[1], &corners[2]},
                &common, true);
   }
}
