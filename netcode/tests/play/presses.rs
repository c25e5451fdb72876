//! Presses between ticks, and around pauses.

use crate::scenario::*;
use std::cell::RefCell;
use std::rc::Rc;

/// The inputs with a press that the server takes, when the frames of one tick set `frames`.
fn taken(frames: &[Controls]) -> Vec<Controls> {
    let mut game = Scenario::with(Network::new(1), server_config(|config| config.tick_rate = 20));
    game.join(Link::round_trip_ms(50), ClientConfig::default());
    let taken = Rc::new(RefCell::new(Vec::new()));
    let kept = taken.clone();
    game.rule = Box::new(move |step| {
        let inputs = step.inputs().map(|(_, controls)| controls);
        kept.borrow_mut().extend(inputs.filter(|controls| controls.fire || controls.launch));
    });
    let tick = game.seats[0].client.tick();
    game.run_until(|game| game.seats[0].client.tick() > tick);
    for controls in frames {
        game.seats[0].controls = controls.clone();
        game.run_for(game.seats[0].frame);
    }
    game.run_for(SECOND);
    taken.take()
}

#[test]
fn each_press_reaches_the_server_with_the_aim_of_its_own_frame() {
    let aiming = |aim| Controls { aim, ..Controls::default() };
    let (shot, launch) =
        (Controls { fire: true, ..aiming(1.0) }, Controls { launch: true, ..aiming(3.0) });
    let one_shot = [shot.clone()];
    assert_eq!(taken(&[aiming(0.5), shot.clone(), aiming(2.0)]), one_shot);
    assert_eq!(taken(&[shot.clone(), Controls { aim: 2.0, ..shot.clone() }]), one_shot);
    let frames = [shot.clone(), aiming(2.0), launch.clone(), aiming(4.0)];
    assert_eq!(taken(&frames), [shot, launch]);
}

#[test]
fn what_is_pressed_or_let_go_in_a_pause_does_not_act_after_it() {
    for pause in [400, 5000] {
        let mut game = Scenario::new(2).joined(Link::round_trip_ms(150));
        let bot = game.server.add_bot("robot");
        game.seats[0].controls = Controls::walking(1.0, 0.0);
        game.run_for(SECOND);
        game.server.set_paused(true);
        game.run_for(millis(150));
        game.seats[0].controls = Controls { fire: true, ..Controls::default() };
        game.server.set_input(bot, &game.seats[0].controls);
        game.run_for(millis(pause - 150));
        let before = game.body(0).clone();
        game.server.set_paused(false);
        game.run_for(SECOND);
        assert_eq!(*game.body(0), before);
        assert_eq!(game.server.world().body(bot).unwrap().body().shots, 0);
    }
}

#[test]
fn a_key_that_is_held_through_a_pause_acts_in_the_first_tick_after_it() {
    let mut game = Scenario::new(3).joined(Link::round_trip_ms(150));
    game.server.set_paused(true);
    game.run_for(SECOND);
    game.seats[0].controls = Controls::walking(1.0, 0.0);
    game.run_for(2 * SECOND);
    game.server.set_paused(false);
    assert!(game.run_until(|game| game.body(0).position.x > 0.0) <= millis(16));
    game.run_for(SECOND);
    assert_eq!(
        (game.seats[0].client.stats().corrections, game.server.stats().inputs_missed),
        (0, 0)
    );
}

#[test]
fn a_click_in_a_pause_is_dropped_also_if_the_game_asks_for_no_ticks_then() {
    let mut game = Scenario::new(5).joined(Link::round_trip_ms(50));
    game.server.set_paused(true);
    game.run_for(SECOND);
    game.seats[0].plays = false;
    let (player, click) = (game.seats[0].player(), Controls { fire: true, ..Controls::default() });
    game.seats[0].client.set_input(player, &click);
    game.server.set_paused(false);
    game.run_until(|game| !game.seats[0].client.is_paused());
    game.seats[0].plays = true;
    game.run_for(SECOND);
    assert_eq!(game.body(0).shots, 0);
}

#[test]
fn a_click_that_no_tick_takes_for_seconds_is_dropped() {
    let mut game = Scenario::new(4).joined(Link::round_trip_ms(50));
    let (player, click) = (game.seats[0].player(), Controls { fire: true, ..Controls::default() });
    game.seats[0].client.set_input(player, &click);
    game.freeze(0, 3 * SECOND);
    game.run_for(5 * SECOND);
    assert_eq!(game.body(0).shots, 0);
}

#[derive(Replicate, Clone, Default)]
struct Trigger {
    #[net(button)]
    is_down: bool,
    aim: u8,
    #[net(pulse)]
    jumps: bool,
}

struct Range;

impl Game for Range {
    const NAME: &'static str = "range";
    /// The ticks of fire, and the first one's aim.
    type Entity = [u8; 2];
    type Input = Trigger;
    type Globals = ();
    type Event = ();
    type Message = ();
}

#[test]
fn a_button_acts_while_it_is_held_or_when_it_is_tapped_with_the_aim_of_its_press() {
    for (frames, ticks) in [(1, 1..=1), (2, 2..=2), (125, 32..=33)] {
        let mut pair = crate::pair::Pair::<Range>::new([0, 0], |step| {
            for (player, trigger) in step.inputs().filter(|(_, trigger)| trigger.is_down) {
                let [count, aim] = step.body_mut(player).unwrap();
                (*aim, *count) = (if *count == 0 { trigger.aim } else { *aim }, *count + 1);
            }
        });
        let tick = pair.client.tick();
        while pair.client.tick() == tick {
            pair.frame(&Trigger::default());
        }
        (0..frames).for_each(|frame| {
            pair.frame(&Trigger { is_down: true, aim: 7 + frame, jumps: frame == 1 })
        });
        pair.run(100, &Trigger::default());
        let [count, aim] = *pair.body();
        assert!(ticks.contains(&count) && aim == 7, "{count} ticks at {aim}");
    }
}
