// Floating-point operations whose operands are all constants in SSA form, with exact results.
//
// spirv: 1.0
// forms: ssa
#version 450
layout(location = 0) out vec4 rounded;
layout(location = 1) out vec4 curves;
layout(location = 2) out vec4 products;
layout(location = 3) out ivec4 converted;

void main() {
  float two = 2.0, four = 4.0, fraction = -2.75;
  vec2 p = vec2(3.0, 4.0), q = vec2(-1.0, 2.0);
  vec3 u = vec3(1.0, 2.0, 5.0), v = vec3(7.0, -3.0, 6.0);
  mat2 m = mat2(1.0, 2.0, 3.0, 5.0);
  rounded = vec4(floor(fraction) + ceil(fraction), trunc(fraction) - roundEven(fraction),
                 fract(fraction) * sign(fraction), abs(fraction) / two);
  curves = vec4(clamp(p, q, vec2(four)) - min(p, q) + max(-q, q), step(two, four), fma(two, four, fraction));
  products = vec4(m * p + q * transpose(m) + (m * m)[1] * two, dot(p, q), cross(u, v).y);
  bvec2 less = lessThan(p, q * four);
  converted = ivec4(int(fraction), uint(four), any(less) && !all(less), two >= four ? 7 : 9);
}
