// Switches, a loop that only a switch leaves, and a sample, with no boolean or unsigned type.
//
// spirv: 1.1
// forms: plain ssa
// uniform: 0 0: (0, 1), (1.0, 2.0)
#version 450
layout(binding = 0) uniform Known { ivec2 i; vec2 f; } known;
layout(binding = 1) uniform texture2D face;
layout(binding = 2) uniform sampler nearest;
layout(location = 0) flat in int start;
layout(location = 1) flat in int notches;
layout(location = 0) out vec4 colour;

int turn(const int from, const int by) {
  int at = from;
  for (int left = by & 3;; left--) {
    switch (left) {
      case 0: return at;
      case 2: at ^= 5; break;
      default: at += left;
    }
  }
}

void main() {
  int at = turn(start & 15, notches) + (known.i + 1).y;
  vec2 spot = vec2(float(at & 7), 1.0) * 2.0;
  colour = textureLod(sampler2D(face, nearest), spot, 0.0);
  switch (at & 3) {
    case 1: colour = vec4(dot(spot, known.f)); break;
    case 2: spot += 2.0;
    default: colour = vec4(spot, spot.yx);
  }
}
