#version 450
layout(location = 0) in vec4 world;
layout(location = 1) in vec4 normal;
layout(location = 2) in vec2 uv;
layout(location = 0) out vec4 target;
layout(binding = 1) uniform sampler2D image;
layout(binding = 2) uniform Scene { vec4 lamp, eye, tint; };

void main() {
   vec4 albedo = texture(image, uv);
   if (albedo.a < 0.5)
      discard;

   vec4 n = normalize(normal), l = normalize(lamp - world);
   vec4 halfway = normalize(l + normalize(eye - world));
   float shine = pow(max(dot(n, halfway), 0), 20);
   target = (albedo * max(dot(n, l), 0) + shine) * tint;
}
