// The geometric, exponential and trigonometric functions, each well within its domain.
//
// spirv: 1.0
// forms: ssa
// uniform: 0 0: (0, 1), (1u, 2u), (1.0, 2.0)
#version 450
layout(binding = 0) uniform Known { ivec2 i; uvec2 u; vec2 f; } known;
layout(location = 0) flat in ivec4 seed;
layout(location = 0) out vec4 colour;
layout(location = 1) out vec4 waves;

float falloff(const float reach) {
  return exp(-reach) + exp2(reach) / pow(reach, 2.0) + log(reach) * log2(reach) - sqrt(reach);
}

void main() {
  vec3 eye = vec3(seed.xyz & 3) + 1.0;
  vec3 normal = faceforward(vec3(0.0, 0.0, 1.0), eye, vec3(0.0, 1.0, 0.0));
  vec3 ray = normalize(eye);
  float light = inversesqrt(length(eye));
  for (int bounce = 0; bounce < 2; bounce++) {
    ray = ((seed.w >> bounce) & 1) == known.i.y ? reflect(ray, normal) : refract(ray, normal, 0.5);
    light = fma(light, 0.5, falloff(distance(cross(ray, normal), eye) + 1.0));
  }
  float t = float(seed.w & 7) * 0.125;
  colour = vec4(mix(ray, eye, smoothstep(0.0, 2.0, t)), light / 4.0 + known.f.x);
  waves = vec4(sin(t) + cos(t) * tan(t), asin(t) - acos(t) + atan(t) * atan(t, 2.0),
               sinh(t) + cosh(t) * tanh(t), asinh(t) + acosh(t + 1.0) - atanh(t));
  waves.x += degrees(t) - radians(light);
}
