#version 450
layout(location = 0) in vec2 uv;
layout(location = 1) in vec4 color;
layout(location = 0) out vec4 target;
layout(binding = 1) uniform sampler2D image;

void main() {
   target = texture(image, uv) * color;
}
