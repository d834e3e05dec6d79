// Structs as parameters and results, and a private counter.
//
// spirv: 1.0
// forms: plain ssa
// keep: names
// uniform: 0 0: 0, 1, 1u, 2u, 1.0, 2.0
#version 450
layout(local_size_x = 4) in;
layout(binding = 0) uniform Known { int i0, i1; uint u1, u2; float f1, f2; } known;
layout(binding = 1, std430) buffer Data { ivec4 cell[4]; float real[4]; };

struct Particle { ivec2 at; int speed; };
uint bounces;

Particle move(const Particle p, const int wall) {
  Particle q = p;
  q.at.x += p.speed;
  if (q.at.x > wall) {
    q.speed = -p.speed;
    bounces += 1u;
  } else {
    q.at.y = p.at.y * 3 - 1;
  }
  return q;
}

void main() {
  uint id = gl_LocalInvocationIndex;
  ivec4 v = cell[id];
  bounces = 0u;
  Particle p = Particle(v.xy & 15, v.z & 7);
  int ticks = 0;
  do {
    p = move(p, 12 + known.i1);
  } while (++ticks < 4 && bounces < 2u);
  cell[id] = ivec4(p.at, p.speed, ticks);
  real[id] = float(bounces) * 2.0 + 1.0;
}
