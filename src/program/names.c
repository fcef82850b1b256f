#include "names.h"

#include "airlift/program.h"

#define NAMES(list, ...) const char *const list[] = {__VA_ARGS__, nullptr}

NAMES(stage_names, "vertex", "fragment", "kernel");
NAMES(presence_names, "always", "never", "optional");
NAMES(access_names, "sample", "read", "write", "read_write");
NAMES(space_names, "device", "constant", "threadgroup");
NAMES(dimension_names, "1d", "2d", "3d", "cube", "buffer");
NAMES(scalar_names, "bool", "char", "uchar", "short", "ushort", "int", "uint", "long",
      "ulong", "half", "float", "bfloat");
NAMES(constant_state_names, "unused", "set", "dynamic");
NAMES(interpolation_names, "perspective", "linear", "flat");

const char *const port_names[] = {
   [AIRLIFT_PORT_LOCAL_ID] = "local_id",
   [AIRLIFT_PORT_GROUP_ID] = "group_id",
   [AIRLIFT_PORT_ATTRIBUTE] = "attribute",
   [AIRLIFT_PORT_VERTEX_ID] = "vertex_id",
   [AIRLIFT_PORT_INSTANCE_ID] = "instance_id",
   [AIRLIFT_PORT_POSITION] = "position",
   [AIRLIFT_PORT_POINT_SIZE] = "point_size",
   [AIRLIFT_PORT_LAYER] = "layer",
   [AIRLIFT_PORT_VIEWPORT] = "viewport",
   [AIRLIFT_PORT_CLIP_DISTANCE] = "clip_distance",
   [AIRLIFT_PORT_VARYING] = "varying",
   [AIRLIFT_PORT_FRONT_FACING] = "front_facing",
   [AIRLIFT_PORT_SAMPLE_ID] = "sample_id",
   [AIRLIFT_PORT_SAMPLE_MASK] = "sample_mask",
   [AIRLIFT_PORT_PERSPECTIVE_CENTER] = "perspective_center",
   [AIRLIFT_PORT_PERSPECTIVE_CENTROID] = "perspective_centroid",
   [AIRLIFT_PORT_PERSPECTIVE_SAMPLE] = "perspective_sample",
   [AIRLIFT_PORT_LINEAR_CENTER] = "linear_center",
   [AIRLIFT_PORT_LINEAR_CENTROID] = "linear_centroid",
   [AIRLIFT_PORT_LINEAR_SAMPLE] = "linear_sample",
   [AIRLIFT_PORT_CENTER_W] = "center_w",
   [AIRLIFT_PORT_COLOR] = "color",
   [AIRLIFT_PORT_DEPTH] = "depth",
   [AIRLIFT_PORT_STENCIL] = "stencil",
   [AIRLIFT_PORT_PRIMITIVE_ID] = "primitive_id",
   [AIRLIFT_PORT_POINT_COORD] = "point_coord",
   nullptr,
};
