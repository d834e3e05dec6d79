// Chains of arithmetic with constants that an optimiser merges, on small whole numbers; an array
// that is copied only to be indexed; and loads that only one branch uses.
//
// spirv: 1.3
// forms: plain ssa
#version 450
layout(binding = 0) uniform Table { ivec4 rows[2]; int late; } table;
layout(location = 0) flat in ivec4 seed;
layout(location = 0) out vec4 floats;
layout(location = 1) out ivec4 integers;

void main() {
  vec2 x = vec2(seed.xy & 15) + 1.0;
  float y = float(seed.z & 7) + 1.0;
  floats.xy = -((x * 2.0) * 3.0) + (5.0 - (x + 4.0)) - (x / 4.0) * 8.0;
  floats.z = (y * x.x + y * x.y) - (3.0 - -y);
  floats.w = dot(x, vec2(0.0, 1.0)) + ((y - 6.0) - 2.0) * 1.0;
  ivec4 rows[2] = table.rows;
  int late = table.late;
  integers = rows[seed.w & 1];
  if (seed.x > seed.y) integers.x = -(late * 8) * 3 - (7 - (late + 2));
}
