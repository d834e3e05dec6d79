// Debug information for a struct, an array and nested scopes, for the passes that must keep it.
//
// spirv: 1.5
// forms: plain
// keep: debug-info
// uniform: 0 0: (0, 1), (1u, 2u), (1.0, 2.0)
#version 450
layout(binding = 0) uniform Known { ivec2 i; uvec2 u; vec2 f; } known;
layout(location = 0) flat in ivec2 seed;
layout(location = 0) out ivec2 code;
struct Span { int ends[2]; };

int width(Span span) {
  if (span.ends[0] > span.ends[1]) return 0;
  return span.ends[1] - span.ends[0];
}

void main() {
  Span span = Span(int[2](seed.x, seed.y));
  for (int i = 0; i < 2; i++) span.ends[i] += width(span) + known.i.y;
  code = ivec2(span.ends[0], span.ends[1]);
}
