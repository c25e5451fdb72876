//! The four materials, in GLSL ES 1.0, which every desktop driver takes.

use macroquad::miniquad::{BlendFactor, BlendState, BlendValue, CullFace, Equation};
use macroquad::prelude::*;

const VERTEX: &str = "#version 100
attribute vec3 position;
attribute vec2 texcoord;
attribute vec4 color0;
attribute vec4 normal;
uniform mat4 Projection;
varying vec3 place;
varying vec2 uv;
varying vec4 colour;
varying vec4 extra;
void main() {
    gl_Position = Projection * vec4(position, 1.0);
    place = position;
    uv = texcoord;
    colour = color0 / 255.0;
    extra = normal;
}";

const FRAGMENT_HEAD: &str = "#version 100
precision highp float;
varying vec3 place;
varying vec2 uv;
varying vec4 colour;
varying vec4 extra;
uniform sampler2D Texture;
";

/// `extra` is the place on the face and the face's size, in metres. `colour.a` is 1 on floors.
const MAP: &str = "
uniform vec3 Eye;
uniform vec3 Haze;
uniform vec4 FlashA;
uniform vec4 FlashB;
float flash(vec4 light) {
    float near = max(light.w - distance(place, light.xyz), 0.0) * 0.2;
    return near * near;
}
void main() {
    vec3 sight = place - Eye;
    float range = length(sight);
    vec2 panel = extra.zw / max(floor(extra.zw / vec2(mix(3.0, 2.0, colour.a), 2.0) + 0.47), 1.0);
    vec2 cell = extra.xy / panel;
    vec2 toSeam = (0.5 - abs(fract(cell) - 0.5)) * panel;
    vec2 toEdge = min(extra.xy, extra.zw - extra.xy);

    // Lines widen and fade with distance and at a slant, so that they do not shimmer.
    float slant = mix(1.0, min(range / (abs(sight.y) + 0.1), 12.0) * 0.5, colour.a);
    float blur = 0.012 + range * slant * 0.002;
    float gap = min(toSeam.x, toSeam.y);
    float seam = (1.0 - smoothstep(0.0, blur + 0.012, gap)) * 0.03 / (blur + 0.018);
    float inlay = smoothstep(0.16, 0.16 + blur, gap);
    float edge = 1.0 - smoothstep(0.05, 0.05 + blur, min(toEdge.x, toEdge.y));
    float tone = fract(dot(floor(cell), vec2(0.7549, 0.5698)) * (floor(cell.x) + 3.0));
    float shade = mix((0.94 + 0.08 * tone + 0.035 * inlay) * (1.0 - 0.45 * seam), 1.2, edge);

    vec3 light = texture2D(Texture, uv).rgb * 1.5;
    light += vec3(1.0, 0.55, 0.2) * min(flash(FlashA) + flash(FlashB), 1.0) * 0.55;
    vec3 lit = colour.rgb * shade * light;
    gl_FragColor = vec4(mix(lit, Haze, 0.6 * range / (range + 220.0)), 1.0);
}";

const SOLID: &str = "void main() { gl_FragColor = colour; }";

/// `colour` is light to add, and `colour.a` how much of what lies behind is hidden.
const GLOW: &str = "
void main() {
    float cover = 1.0 - dot(uv, uv);
    if (cover < 0.03) discard;
    gl_FragColor = colour * cover * cover;
}";

pub fn map() -> Result<Material, macroquad::Error> {
    let uniforms = vec![
        UniformDesc::new("Eye", UniformType::Float3),
        UniformDesc::new("Haze", UniformType::Float3),
        UniformDesc::new("FlashA", UniformType::Float4),
        UniformDesc::new("FlashB", UniformType::Float4),
    ];
    material(MAP, opaque(), uniforms)
}

pub fn solid() -> Result<Material, macroquad::Error> {
    material(SOLID, opaque(), Vec::new())
}

pub fn glow() -> Result<Material, macroquad::Error> {
    material(GLOW, blended(PipelineParams { cull_face: CullFace::Nothing, ..opaque() }), Vec::new())
}

/// Draws from a distance field whose brightest texel is `reach`. `extra` is weight and softness.
pub fn canvas(reach: f32) -> Result<Material, macroquad::Error> {
    let body = format!(
        "void main() {{
            float gap = texture2D(Texture, uv).r * {reach:.1};
            float cover = colour.a * (1.0 - smoothstep(extra.x - extra.y, extra.x + extra.y, gap));
            gl_FragColor = vec4(colour.rgb * cover, cover);
        }}"
    );
    material(&body, blended(PipelineParams::default()), Vec::new())
}

fn opaque() -> PipelineParams {
    PipelineParams {
        depth_test: Comparison::LessOrEqual,
        depth_write: true,
        cull_face: CullFace::Back,
        ..PipelineParams::default()
    }
}

fn blended(base: PipelineParams) -> PipelineParams {
    let rest = BlendFactor::OneMinusValue(BlendValue::SourceAlpha);
    let color_blend = Some(BlendState::new(Equation::Add, BlendFactor::One, rest));
    PipelineParams { color_blend, ..base }
}

fn material(
    body: &str,
    pipeline_params: PipelineParams,
    uniforms: Vec<UniformDesc>,
) -> Result<Material, macroquad::Error> {
    let source = ShaderSource::Glsl { vertex: VERTEX, fragment: &format!("{FRAGMENT_HEAD}{body}") };
    load_material(source, MaterialParams { pipeline_params, uniforms, textures: Vec::new() })
}
