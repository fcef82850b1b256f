#version 450
layout(location = 0) in vec4 position;
layout(location = 1) in vec4 normal;
layout(location = 2) in vec2 uv;
layout(location = 0) out vec4 out_world;
layout(location = 1) out vec4 out_normal;
layout(location = 2) out vec2 out_uv;
layout(binding = 0) uniform Matrices { mat4 model, projection; };

void main() {
   out_world = model * position;
   gl_Position = projection * out_world;
   out_normal = model * normal;
   out_uv = uv;
}
