/* Rasterises, tests and blends around the simulator's fragment function. */
#pragma once

#include "util/u_math.h"

#include "sim.h"

enum blend {
   BLEND_NONE,
   BLEND_ALPHA,
   BLEND_PREMULTIPLIED,
   BLEND_ADD,
};

enum cull {
   CULL_NONE,
   CULL_FRONT,
   CULL_BACK,
};

struct raster {
   struct sim *fragment;
   struct sim_draw draw;
   unsigned width, height;
   enum cull cull;
   bool counter_clockwise; /* is the front */

   struct texture targets[SIM_MAX_TARGETS];
   enum blend blends[SIM_MAX_TARGETS];
   unsigned target_count;

   struct texture depth; /* no data if there is none */
   enum sampler_compare depth_compare;
   bool depth_write;

   /* Of the fragment function. */
   unsigned written_targets;
   bool writes_depth, writes_mask, reads_targets, early_tests, post_depth_coverage;
};

void raster_triangle(const struct raster *raster,
                     const struct sim_vertex *const corners[3], unsigned primitive_id);
void raster_point(const struct raster *raster, const struct sim_vertex *vertex,
                  unsigned primitive_id);
