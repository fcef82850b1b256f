#version 450
layout(location = 0) in vec2 uv;
layout(location = 0) out vec4 target;
layout(binding = 0) uniform sampler2D image;
layout(binding = 1) uniform Filter { vec4 weights[16]; vec2 stride; uint last; };

void main() {
   vec4 sum = vec4(0);
   vec2 at = uv;
   uint i = 0;
   do {
      sum += texture(image, at) * weights[i];
      at += stride;
   } while (i++ < last);
   target = sum;
}
