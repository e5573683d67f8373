fn round_to_f16x4(x: vec4<f32>) -> vec4<f32> {
  return unpack_f16x4(pack_f16x4(x));
}

fn round_to_f16(x: f32) -> f32 {
  return unpack_f16(pack_f16(x), 0u);
}

fn unpack_f16x4(words: vec2<u32>) -> vec4<f32> {
  let low = vec2<f32>(unpack_f16(words.x, 0u), unpack_f16(words.x, 1u));
  return vec4<f32>(low, unpack_f16(words.y, 0u), unpack_f16(words.y, 1u));
}

// unpack2x16float may flush the values below 6.1e-5, which are subnormal in f16.
fn unpack_f16(word: u32, index: u32) -> f32 {
  let bits = word >> half_shift(index);
  let magnitude = bits & 0x7fffu;
  let normal = (magnitude << 13u) + select(0x38000000u, 0x70000000u, magnitude >= 0x7c00u);
  let subnormal = bitcast<u32>(f32(magnitude) * 0x1p-24f);
  return bitcast<f32>(((bits & 0x8000u) << 16u) | select(normal, subnormal, magnitude < 0x400u));
}

fn pack_f16x4(x: vec4<f32>) -> vec2<u32> {
  return vec2<u32>(pack_f16(x.x) | (pack_f16(x.y) << 16u), pack_f16(x.z) | (pack_f16(x.w) << 16u));
}

// To nearest even. pack2x16float may round toward zero or flush, and leaves overflow undefined.
fn pack_f16(x: f32) -> u32 {
  let bits = bitcast<u32>(x);
  let magnitude = bits & 0x7fffffffu;
  let normal = min((magnitude - 0x38000000u + 0xfffu + ((magnitude >> 13u) & 1u)) >> 13u, 0x7c00u);
  let subnormal = u32(round(min(abs(x), 1.0f) * 16777216.0f));
  let number = select(normal, subnormal, magnitude < 0x38800000u);
  return ((bits >> 16u) & 0x8000u) | select(number, 0x7e00u, magnitude > 0x7f800000u);
}

fn round_to_bf16x4(x: vec4<f32>) -> vec4<f32> {
  return unpack_bf16x4(pack_bf16x4(x));
}

fn round_to_bf16(x: f32) -> f32 {
  return bitcast<f32>(pack_bf16(x) << 16u);
}

fn unpack_bf16x4(words: vec2<u32>) -> vec4<f32> {
  let low = words << vec2<u32>(16u);
  let high = words & vec2<u32>(0xffff0000u);
  return bitcast<vec4<f32>>(vec4<u32>(low.x, high.x, low.y, high.y));
}

fn unpack_bf16(word: u32, index: u32) -> f32 {
  return bitcast<f32>((word >> half_shift(index)) << 16u);
}

fn pack_bf16x4(x: vec4<f32>) -> vec2<u32> {
  let low = vec2<u32>(pack_bf16(x.x), pack_bf16(x.z));
  let high = vec2<u32>(pack_bf16(x.y), pack_bf16(x.w));
  return low | (high << vec2<u32>(16u));
}

// To nearest even.
fn pack_bf16(x: f32) -> u32 {
  let bits = bitcast<u32>(x);
  let is_nan = (bits & 0x7fffffffu) > 0x7f800000u;
  return select((bits + 0x7fffu + ((bits >> 16u) & 1u)) >> 16u, 0x7fc0u, is_nan);
}

fn pack_u8x4(x: vec4<u32>) -> u32 {
  return x.x | (x.y << 8u) | (x.z << 16u) | (x.w << 24u);
}

fn unpack_u8x4(word: u32) -> vec4<u32> {
  return vec4(word, word >> 8u, word >> 16u, word >> 24u) & vec4(0xffu);
}

fn unpack_u8(word: u32, index: u32) -> u32 {
  return (word >> byte_shift(index)) & 0xffu;
}

fn other_byte(index: u32) -> u32 {
  return ~(0xffu << byte_shift(index));
}

fn byte_shift(index: u32) -> u32 {
  return (index & 3u) * 8u;
}

// The bits of a 16-bit element's neighbour, which another invocation may be writing.
fn other_half(index: u32) -> u32 {
  return 0xffff0000u >> half_shift(index);
}

// Where a 16-bit element starts in its word.
fn half_shift(index: u32) -> u32 {
  return (index & 1u) * 16u;
}

// Infinity and NaN are errors in a const-expression, which a call is not.
fn from_bits(bits: u32) -> f32 {
  return bitcast<f32>(bits);
}
