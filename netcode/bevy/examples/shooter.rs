//! A lag-compensated shooter, seen from above: W, A, S and D walk, and a click shoots at the pointer.
//! A shot hits what its player saw, although 150 ms of lag are added.
//!
//! `cargo run --example shooter --features window` hosts, and with `-- ADDRESS` it joins. With
//! `-- --port 0`, or any other of a server's flags, it is a dedicated server. In a page it joins the server of that.

use bevy::prelude::*;
use bevy_fragwire::prelude::*;

const RADIUS: f32 = 20.0;
const RANGE: f32 = 900.0;

#[derive(Component, Replicate, Clone, Default)]
struct Controls {
    #[net(range = -1.0..1.0, step = 0.01)]
    walk: Vec2,
    #[net(angle)]
    aim: f32,
    #[net(pulse)]
    shoot: bool,
}

impl NetInput for Controls {
    const GAME: &str = "bevy-shooter";

    fn rewinds(&self) -> bool {
        self.shoot
    }
}

#[derive(Component, Replicate, Clone)]
struct Health(#[net(range = 0..3)] u8);

/// Something to shoot at, which the server moves.
#[derive(Component)]
struct Drone;

#[derive(Event, Replicate, Clone)]
struct Shot {
    from: Vec2,
    to: Vec2,
}

fn rules(app: &mut App) {
    app.add_plugins(FragwirePlugin::<Controls>::default());
    app.replicate::<Health>().replicate_event::<Shot>();
    app.add_systems(FixedUpdate, (walk, patrol, shoot).chain());
    app.add_systems(OnEnter(NetState::Serving), |mut commands: Commands| {
        commands.spawn((Drone, Rewindable, Health(3), Transform::default()));
    });
    app.add_observer(|joined: On<PlayerJoined>, mut commands: Commands| {
        commands.spawn((ControlledBy(joined.player), Rewindable, Health(3), home(joined.player)));
    });
}

fn home(player: PlayerId) -> Transform {
    Transform::from_xyz(((player.0 + 3) % 7) as f32 * 80.0 - 320.0, -120.0, 0.0)
}

fn walk(mut bodies: Query<(&mut Transform, &Controls)>, time: Res<Time>) {
    for (mut body, controls) in &mut bodies {
        body.translation +=
            controls.walk.clamp_length_max(1.0).extend(0.0) * 300.0 * time.delta_secs();
    }
}

fn patrol(mut drones: Query<&mut Transform, With<Drone>>, time: Res<Time>) {
    for mut drone in &mut drones {
        drone.translation = vec3(250.0 * time.elapsed_secs_wrapped().sin(), 120.0, 0.0);
    }
}

fn shoot(
    shooters: Query<(Entity, &ControlledBy, &Transform, &Controls)>,
    mut victims: Query<(&mut Health, Option<&ControlledBy>)>,
    (rewind, tick): (Rewind, Res<NetTick>),
    mut effects: Effects,
    mut commands: Commands,
) {
    for (shooter, &ControlledBy(player), place, controls) in shooters.iter().filter(|it| it.3.shoot)
    {
        let (from, way) = (place.translation.xy(), Vec2::from_angle(controls.aim));
        let hits = rewind.transforms(player).filter_map(|(entity, seen)| {
            let offset = seen.translation.xy() - from;
            let is_hit =
                (0.0..RANGE).contains(&way.dot(offset)) && way.perp_dot(offset).abs() < RADIUS;
            (is_hit && entity != shooter).then_some((entity, way.dot(offset)))
        });
        let hit = hits.min_by(|a, b| a.1.total_cmp(&b.1));
        effects
            .emit_predicted(player, Shot { from, to: from + way * hit.map_or(RANGE, |it| it.1) });

        // Damage is the server's alone.
        let Some((victim, _)) = hit.filter(|_| tick.is_server) else { continue };
        let Ok((mut health, owner)) = victims.get_mut(victim) else { continue };
        health.0 = health.0.saturating_sub(1);
        if health.0 == 0 {
            health.0 = 3;
            owner.inspect(|owner| _ = commands.entity(victim).insert((home(owner.0), Teleport)));
        }
    }
}

fn read_controls(
    (keys, mouse): (Res<ButtonInput<KeyCode>>, Res<ButtonInput<MouseButton>>),
    window: Single<&Window>,
    own: Single<&Transform, With<Own>>,
    mut input: ResMut<LocalInput<Controls>>,
) {
    let axis = |less, more| f32::from(keys.pressed(more)) - f32::from(keys.pressed(less));
    input.walk = vec2(axis(KeyCode::KeyA, KeyCode::KeyD), axis(KeyCode::KeyS, KeyCode::KeyW));
    input.shoot = mouse.just_pressed(MouseButton::Left);
    if let Some(pointer) = window.cursor_position() {
        input.aim =
            ((pointer - window.size() / 2.0) * vec2(1.0, -1.0) - own.translation.xy()).to_angle();
    }
}

fn dress(bodies: Query<(Entity, &Health, Has<Own>), Changed<Health>>, mut commands: Commands) {
    for (body, health, is_own) in &bodies {
        let colour = Color::hsl(if is_own { 40.0 } else { 190.0 }, 0.9, 0.2 * f32::from(health.0));
        commands.entity(body).insert(Sprite::from_color(colour, Vec2::splat(2.0 * RADIUS)));
    }
}

#[derive(Component)]
struct Tracer;

fn show_shot(shot: On<Shot>, mut commands: Commands) {
    let (line, middle) = (shot.to - shot.from, shot.from.midpoint(shot.to));
    let place = Transform::from_translation(middle.extend(1.0))
        .with_rotation(Quat::from_rotation_z(line.to_angle()));
    commands.spawn((Tracer, place, Sprite::from_color(Color::WHITE, vec2(line.length(), 3.0))));
}

fn fade(
    mut tracers: Query<(Entity, &mut Sprite), With<Tracer>>,
    time: Res<Time>,
    mut commands: Commands,
) {
    for (tracer, mut sprite) in &mut tracers {
        match sprite.color.alpha() - 1.5 * time.delta_secs() {
            ..=0.0 => commands.entity(tracer).despawn(),
            alpha => sprite.color.set_alpha(alpha),
        }
    }
}

fn start(mut commands: Commands) {
    commands.spawn(Camera2d);
    let (address, lag) = (std::env::args().nth(1), fragwire::sim::Link::round_trip_ms(150));
    #[cfg(not(target_arch = "wasm32"))]
    if address.is_none() {
        let mut host = Host::new::<Controls>(rules);
        host.player.lag = lag;
        return commands.trigger(host);
    }
    let mut join = Join::address::<Controls>(address.unwrap_or_default());
    join.0.lag = lag;
    commands.trigger(join);
}

fn main() -> AppExit {
    #[cfg(not(target_arch = "wasm32"))]
    if std::env::args().nth(1).is_some_and(|first| first.starts_with('-')) {
        return run_server::<Controls>(rules);
    }
    App::new()
        .add_plugins((DefaultPlugins, rules))
        .add_systems(Startup, start)
        .add_systems(
            PreUpdate,
            read_controls.after(bevy::input::InputSystems).after(NetSystems::Receive),
        )
        .add_systems(Update, (dress, fade))
        .add_observer(show_shot)
        .add_observer(|ended: On<Disconnected>, mut exit: MessageWriter<AppExit>| {
            error!("{}", ended.reason);
            exit.write(AppExit::error());
        })
        .run()
}
