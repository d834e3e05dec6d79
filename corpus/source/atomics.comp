// Every integer atomic, on cells that only one invocation touches.
//
// spirv: 1.3
// forms: plain
// uniform: 0 0: (0, 1), (1u, 2u), (1.0, 2.0)
#version 450
#extension GL_KHR_memory_scope_semantics : require
layout(local_size_x = 2) in;
layout(binding = 0) uniform Known { ivec2 i; uvec2 u; vec2 f; } known;
struct Account { int balance; uint flags; };
layout(binding = 1, std430) buffer Data { ivec4 cell[2]; Account account[2]; };
shared uint scratch[2];

uint shuffle(const uint id, const uint bits) {
  uint seen = atomicXor(account[id].flags, bits);
  seen += atomicOr(account[id].flags, known.u.y);
  return seen - atomicAnd(account[id].flags, ~(bits >> 1u));
}

void main() {
  uint id = gl_LocalInvocationIndex;
  ivec4 v = cell[id];
  atomicStore(scratch[id], 2u, gl_ScopeWorkgroup, 0, gl_SemanticsRelaxed);
  for (int i = 0; i < 2; i++) {
    if (v.x > i) {
      v.y += atomicMin(account[id].balance, v.x);
      atomicMax(scratch[id], shuffle(id, uint(v.z)));
    } else {
      v.z ^= atomicExchange(account[id].balance, v.w);
      atomicMin(scratch[id], uint(v.y));
    }
  }
  memoryBarrierBuffer();
  v.x = atomicCompSwap(account[id].balance, v.w, known.i.y);
  v.w = int(atomicLoad(scratch[id], gl_ScopeWorkgroup, 0, gl_SemanticsRelaxed));
  cell[id] = v;
}
