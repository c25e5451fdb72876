//! Tests of describing, quantising and blending derived types.

use super::*;
use crate::{EntityId, PlayerId, Replicate, Rng, Tick};
use glam::{IVec2, Quat, Vec2, Vec3, Vec3A};
use std::f32::consts::{PI, TAU};

const ARENA: f32 = 512.0;

#[derive(Replicate, Clone, Debug, Default, PartialEq)]
struct Player {
    #[net(range = -ARENA..ARENA, step = 0.001, follows = "velocity")]
    position: Vec3,
    #[net(range = -64.0..=64.0, step = 1.0 / 128.0, owner_only)]
    velocity: Vec3A,
    #[net(angle, bits = 24)]
    yaw: f32,
    rotation: Quat,
    #[net(range = -40..200, blend, group_only)]
    health: i16,
    state: State,
    #[net(max_len = 10)]
    name: String,
    #[net(max_len = 3, range = 1.0..2.0, bits = 8)]
    marks: Vec<Option<Vec2>>,
    #[net(bits = 5, pulse)]
    ammo: [u8; 2],
    #[net(server_only, stepped)]
    secret: Pair<f32>,
    #[net(skip)]
    cache: usize,
}

#[derive(Replicate, Clone, Debug, Default, PartialEq)]
enum State {
    #[default]
    Idle,
    Dead {
        until: Tick,
        by: Option<PlayerId>,
    },
    Riding(EntityId, #[net(bits = 20)] Quat),
    Falling(f32),
}

#[derive(Replicate, Clone, Debug, Default, PartialEq)]
struct Pair<T>(T, #[net(owner_only)] bool);

#[derive(Replicate, Clone, Debug, PartialEq)]
enum Entity {
    Player(Box<Player>),
    Wide {
        count: u64,
        debt: i64,
        exact: f64,
        #[net(range = -1e6..1e6, step = 0.001)]
        far: f64,
        #[net(bits = 7)]
        cell: IVec2,
    },
    Marker,
}

fn words_of<T: Replicate>(value: &T) -> Vec<u32> {
    let mut words = Vec::new();
    quantise(value, &mut words);
    words
}

fn through_words<T: Replicate>(value: &T) -> (T, u32) {
    let mut words = Vec::new();
    let written = quantise(value, &mut words);
    (restore(written.kind, &words), written.clamped)
}

fn halfway<T: Replicate>(from: &T, to: &T) -> T {
    let (from, to) = (words_of(from), words_of(to));
    let mut shift = vec![f64::NAN; from.len()];
    T::kinds()[0].blend(&from, &to, 0.5, &mut shift);
    restore_shifted(0, &from, &shift)
}

fn field(name: &str) -> Field {
    Entity::kinds().remove(0).fields.into_iter().find(|field| field.name == name).expect(name)
}

#[test]
fn any_words_give_a_finite_value_whose_words_then_never_change() {
    let schema = Schema::new(Entity::kinds()).unwrap();
    let mut rng = Rng::seeded(1);
    for _ in 0..20_000 {
        let noise: Vec<u32> =
            (0..rng.below(70)).map(|_| (rng.next_u64() as i32 >> rng.below(32)) as u32).collect();
        let value: Entity = restore(rng.below(4) as KindId, &noise);
        let mut words = Vec::new();
        let written = quantise(&value, &mut words);
        assert_eq!(written.clamped, 0, "{value:?}");
        let fields = &schema.kinds()[usize::from(written.kind)].fields;
        assert_eq!(words.len(), fields.len());
        assert_eq!(words_of(&restore::<Entity>(written.kind, &words)), words, "{value:?}");
        for ((field, word), noise) in fields.iter().zip(words).zip(noise) {
            assert_eq!(u64::from(word) >> field.encoding.bits(), 0, "{field:?}");
            assert_eq!(field.sanitise(word), word, "{field:?}");
            assert_eq!(u64::from(field.sanitise(noise)) >> field.encoding.bits(), 0, "{field:?}");
        }
    }
}

#[test]
fn exact_fields_come_back_unchanged_and_skipped_ones_as_default() {
    let cell = IVec2::new(-64, 63);
    let wide = Entity::Wide { count: u64::MAX - 1, debt: i64::MIN, exact: 0.1, far: 0.0, cell };
    assert_eq!(through_words(&wide), (wide, 0));
    let state = State::Dead { until: Tick(1 << 40), by: Some(PlayerId(7)) };
    let player = Player { state, name: "zażółć".into(), health: -40, ..Player::default() };
    assert_eq!(through_words(&Player { cache: 9, ..player.clone() }), (player, 0));
}

#[test]
fn rounding_errs_by_at_most_half_a_step() {
    let mut rng = Rng::seeded(2);
    let mut spread = |reach: f32| (rng.fraction() as f32 * 2.0 - 1.0) * reach;
    for _ in 0..20_000 {
        let player = Player {
            position: Vec3::new(spread(ARENA), spread(1.0), ARENA),
            yaw: spread(PI),
            rotation: Quat::from_array([1.0; 4].map(&mut spread)).normalize(),
            ..Player::default()
        };
        let (back, clamped) = through_words(&player);
        assert_eq!(clamped, 0);
        let f32_rounding = player.position.abs() * f32::EPSILON;
        assert!((back.position - player.position).abs().cmple(f32_rounding + 0.0005).all());
        assert!((back.yaw - player.yaw).abs() <= TAU / (1 << 25) as f32 + f32::EPSILON);
        let radians = 2.0 * (back.rotation - player.rotation).length();
        assert!(back.rotation.is_normalized() && radians.to_degrees() < 0.05);
    }
}

#[test]
fn the_widest_range_allowed_for_an_f32_never_drifts() {
    #[derive(Replicate)]
    struct Far(#[net(range = -8388.607..8388.607, step = 0.001)] f32);
    for word in (0..1 << 23).rev().step_by(61) {
        assert_eq!(words_of(&restore::<Far>(0, &[word])), [word]);
    }
}

#[test]
fn a_clamp_names_its_field() {
    #[derive(Replicate, Clone)]
    struct Lamp {
        is_lit: bool,
        #[net(range = 0.0..5.0, step = 0.1)]
        at: glam::Vec2,
        #[net(max_len = 4)]
        label: String,
    }
    let named = |y, label: &str| {
        let lamp = Lamp { is_lit: true, at: glam::vec2(1.0, y), label: label.into() };
        Lamp::kinds()[0].fields[quantise(&lamp, &mut vec![7; 3]).clamped_field].name.clone()
    };
    assert_eq!(named(6.0, ""), "at.y");
    assert!(named(1.0, "too long").starts_with("label"));
}

#[test]
fn what_is_out_of_range_or_nan_is_clamped_and_counted() {
    let (back, clamped) = through_words(&Player {
        position: Vec3::new(f32::NAN, f32::INFINITY, -600.0),
        yaw: f32::NEG_INFINITY,
        rotation: Quat::NAN,
        health: 201,
        name: "zażółćx".into(),
        marks: vec![None; 4],
        ammo: [32, 31],
        secret: Pair(f32::NAN, true),
        ..Player::default()
    });
    let expected = Player {
        position: Vec3::new(0.0, ARENA, -ARENA),
        health: 200,
        name: "zażółć".into(),
        marks: vec![None; 3],
        ammo: [31, 31],
        secret: Pair(0.0, true),
        ..Player::default()
    };
    assert_eq!((back, clamped), (expected, 10));
}

#[test]
fn attributes_reach_the_words_inside_a_field() {
    assert_eq!(field("position.y").hint, Hint::Follows { rate: 4 });
    assert_eq!(field("velocity.z").audience, Audience::Owner);
    assert_eq!(field("secret.1").audience, Audience::Server);
    assert_eq!(field("state.Dead.until.low").hint, Hint::Timestamp);
    assert_eq!(field("marks.2.Some.y").encoding.bits(), 8);
    assert!(field("ammo.1").pulse && !field("health").pulse);
    assert!(field("health").blends && !field("secret.0").blends && !field("ammo.0").blends);
}

#[test]
fn angles_and_rotations_blend_the_short_way_round() {
    let from = Player { yaw: 3.0, rotation: Quat::from_rotation_y(0.2), ..Player::default() };
    let to = Player { yaw: -2.9, rotation: -Quat::from_rotation_y(0.6), ..Player::default() };
    let middle = halfway(&from, &to);
    assert!((middle.yaw - (0.05 - PI)).abs() < 1e-4, "{}", middle.yaw);
    assert!(middle.rotation.abs_diff_eq(Quat::from_rotation_y(0.4), 1e-3));
}

#[test]
fn nothing_blends_across_a_change_of_variant_or_in_a_stepped_field() {
    let from = Player { state: State::Falling(2.0), secret: Pair(1.0, false), ..Player::default() };
    let to = Player { state: State::Falling(4.0), health: 10, ..Player::default() };
    assert_eq!(
        halfway(&from, &to),
        Player { state: State::Falling(3.0), health: 5, ..from.clone() }
    );
    assert_eq!(halfway(&from, &Player::default()), from);
    let shifted: Player = restore_shifted(0, &words_of(&from), &[1.0; 100]);
    assert_eq!((shifted.position, shifted.secret, shifted.ammo), (Vec3::ONE, from.secret, [0, 0]));
}

#[test]
fn a_kind_too_large_for_a_datagram_is_refused_unless_it_stays_on_the_server() {
    #[derive(Replicate)]
    enum Large {
        Hidden(#[net(server_only)] [f32; 300]),
        Sent([f32; 300]),
    }
    let refusal = SchemaError::KindTooLarge { kind: "Sent".into(), bytes: 1500 };
    assert_eq!(Schema::new(Large::kinds()), Err(refusal));
}

#[test]
fn a_format_that_does_not_suit_its_type_is_refused_with_the_remedy() {
    fn refusal<T: FieldType>(format: Format) -> String {
        let kind = Layout::kind("Thing", |layout| _ = layout.field::<T>("part", &format));
        Schema::new(vec![kind]).unwrap_err().to_string()
    }
    let plain = Format::PLAIN;
    for (refusal, remedy) in [
        (refusal::<Option<String>>(plain), "field `part` of `Thing`: a `String` or `Vec` needs"),
        (refusal::<u8>(plain.max_len(3)), "`max_len` is for"),
        (refusal::<Vec<u8>>(plain.max_len(0)), "from 1 to 4096"),
        (refusal::<Vec3>(plain.range(-1e4, 1e4).step(0.001)), "raise `step`"),
        (refusal::<f64>(plain.range(-1e7, 1e7).step(0.001)), "32 bits"),
        (refusal::<f32>(plain.range(0.0, 1.0)), "add `step"),
        (refusal::<f32>(plain.range(1.0, 0.0).step(0.1)), "from a lower"),
        (refusal::<f32>(plain.range(0.0, 1.0).step(0.0)), "above zero"),
        (refusal::<f32>(plain.range(0.1, 0.2).step(1.0)), "lower `step`"),
        (refusal::<f32>(plain.bits(8)), "needs `angle` or a `range`"),
        (refusal::<f32>(plain.angle().bits(25)), "1 to 24"),
        (refusal::<u8>(plain.angle()), "`angle` is for floats"),
        (refusal::<u8>(plain.bits(9)), "integer's width"),
        (refusal::<u8>(plain.range(-1.0, 9.0)), "widen the type"),
        (refusal::<State>(plain.range(0.0, 1.0).step(0.1)), "the field inside"),
        (refusal::<bool>(plain.blend()), "`blend` is for"),
        (refusal::<f32>(plain.timestamp()), "integer that counts ticks"),
        (refusal::<f32>(plain.angle().angle_grid(360.0, 256)), "for an exact `f32`"),
        (refusal::<f32>(plain.angle_grid(360.0, 0)), "2 to 16,777,216 steps"),
    ] {
        assert!(refusal.contains(remedy), "{refusal}");
    }
}

#[test]
fn a_changed_attribute_alters_the_hash() {
    let schema = Schema::new(Entity::kinds()).unwrap();
    let mut kinds = Entity::kinds();
    kinds[0].fields[0].audience = Audience::Owner;
    assert_ne!(Schema::new(kinds).unwrap().hash(), schema.hash());
}

#[test]
fn reordering_the_variants_of_a_plain_enum_alters_the_hash() {
    #[derive(Replicate)]
    enum Before {
        Red,
        Blue,
    }
    #[derive(Replicate)]
    enum After {
        Blue,
        Red,
    }
    let hash = |kinds| Schema::new(kinds).unwrap().hash();
    assert_ne!(hash(<[Before; 1]>::kinds()), hash(<[After; 1]>::kinds()));
}

#[test]
fn hints_for_state_from_another_engine_have_attributes() {
    #[derive(Replicate)]
    struct Ported(#[net(sample_time)] Tick, #[net(angle_grid = (360, 1 << 16))] Vec2);
    let hints: Vec<_> = Ported::kinds()[0].fields.iter().map(|field| field.hint).collect();
    let grid = Hint::AngleGrid { turn: 360.0, steps: 65536 };
    assert_eq!(hints, [Hint::SampleTime, Hint::None, grid, grid]);
}

#[derive(Replicate, Clone, Debug, PartialEq)]
struct Animation {
    clip: Option<u8>,
    #[net(steps_with = "clip")]
    time: f32,
    weight: f32,
}

#[test]
fn a_field_blends_only_while_the_one_that_it_steps_with_stays() {
    let from = [Animation { clip: Some(1), time: 3.0, weight: 0.0 }];
    let towards = |clip| {
        let [middle] = halfway(&from, &[Animation { clip, time: 1.0, weight: 1.0 }]);
        (middle.time, middle.weight)
    };
    assert_eq!([Some(1), Some(2), None].map(towards), [(2.0, 0.5), (3.0, 0.5), (3.0, 0.5)]);
}

#[test]
fn stepping_with_a_field_changes_the_hash_and_needs_that_field_to_be_sent() {
    let mut kinds = Animation::kinds();
    let hash = Schema::new(kinds.clone()).unwrap().hash();
    kinds[0].fields[0].audience = Audience::Owner;
    assert!(
        matches!(Schema::new(kinds), Err(SchemaError::BadField { field, .. }) if field == "time")
    );

    let mut kinds = Animation::kinds();
    kinds[0].fields[2].steps_with.clear();
    assert_ne!(Schema::new(kinds).unwrap().hash(), hash);
}
