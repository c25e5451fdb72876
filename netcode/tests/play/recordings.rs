//! A recording of a game whose state depends on every rewind.

use crate::scenario::*;
use fragwire::services::replays::{self, Level, Recorder, ReplayWriter, Rules};

/// Sums up what each player was shown, hidden and deferred entities included.
struct Survey;

impl Rules for Survey {
    type Game = Yard;
    /// Furnishes the world, with a body for each of these.
    type Command = Vec<PlayerId>;
    const VERSION: u32 = 1;

    fn apply(&mut self, world: &mut World<Yard>, players: &Vec<PlayerId>) {
        (0..150).for_each(|number| _ = world.spawn(Thing::at(number as f32, 0.0)));
        for &player in players {
            let body = world.spawn(Thing::Runner(Body::default()));
            world.control(player, &[body]).unwrap();
        }
    }

    fn step(&mut self, step: &mut Step<'_, Yard>) {
        play(step);
        for id in step.simulated().filter(|id| step.owner(*id).is_none()).collect::<Vec<_>>() {
            let turn = Vec2::from_angle((step.tick().0 * u64::from(id.index()) % 97) as f32);
            step.get_mut(id).unwrap().body_mut().position += turn * 0.1;
        }
        for (player, _) in step.inputs() {
            let shown = step.rewind(player);
            let things = step.iter().filter_map(|(id, _)| shown.get(id));
            let sum = things.fold(0u32, |sum, it| sum.wrapping_add(it.position().x.to_bits()));
            step.globals_mut().score ^= sum;
        }
    }
}

/// Hides a third of the crates from one client and most from the other, in turns.
struct Shutters;

impl Interest<Yard> for Shutters {
    fn priority(
        &mut self,
        world: &World<Yard>,
        viewer: &Viewer,
        id: EntityId,
        _: &Thing,
    ) -> Option<f32> {
        let is_third = (world.tick().0 / 100 + u64::from(id.index())).is_multiple_of(3);
        (is_third == (viewer.players.len() == 2)).then_some(1.0)
    }
}

#[test]
fn a_match_with_hidden_and_deferred_targets_a_split_screen_and_a_pause_verifies() {
    let mut game = Scenario::new(1);
    game.join(bad_link(), client_config(|config| config.rates = Rates::MODEM));
    game.join(bad_link(), client_config(|config| config.names.push("second".into())));
    game.seats.iter_mut().for_each(Seat::circle);
    game.server.set_interest(Shutters);
    game.server.reset("survey");
    let mut commands = vec![game.server.roster().iter().map(|(player, _)| player).collect()];
    Survey.apply(game.server.world_mut(), &commands[0]);

    let mut recorder = Recorder::<Survey>::new(&game.server);
    game.server_frozen_until = game.net.now() + 60 * SECOND;
    for elapsed in 0..6000 {
        game.advance();
        game.server.set_paused(elapsed < 1000 || (3000..3300).contains(&elapsed));
        game.net.exchange(game.socket, &mut game.server);
        while game.server.next_tick().map(|mut step| Survey.step(&mut step)).is_some() {
            recorder.record(&game.server, &std::mem::take(&mut commands), Level::default).unwrap();
        }
        game.net.exchange(game.socket, &mut game.server);
    }
    assert!(game.server_stats(0).snapshots_deferring > 50);

    recorder.flush();
    let mut writer = ReplayWriter::new(Vec::new(), recorder.header()).unwrap();
    std::iter::from_fn(|| recorder.poll_chunk()).for_each(|chunk| writer.write(&chunk).unwrap());
    let verified = replays::verify(&writer.finish().unwrap()[..], &mut Survey).unwrap();
    assert!((295..305).contains(&verified.ticks));
}
