// Straight-line code with one output, and no boolean or integer type: steps must declare those.
//
// spirv: 1.0
#version 450
layout(location = 0) in vec4 base;
layout(location = 1) in vec4 light;
layout(location = 0) out vec4 colour;

void main() {
  vec4 lit = base * 2.0 + light;
  colour = lit.wzyx - base;
}
