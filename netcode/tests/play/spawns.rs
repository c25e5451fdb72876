//! A predicted spawn's provisional id, in fields and in calls.

use crate::scenario::*;

#[test]
fn a_call_that_names_a_provisional_id_arrives_with_the_real_one() {
    for wait in [0, 40, 400] {
        let mut game = Scenario::new(1).joined(Link::round_trip_ms(100).jitter_ms(20));
        let body = game.body_id(0);
        game.seats[0].controls.launch = true;
        let other =
            |client: &Client<Yard>| client.entities().map(|(id, _)| id).find(|id| *id != body);
        game.run_until(|game| other(&game.seats[0].client).is_some());
        let provisional = other(&game.seats[0].client).unwrap();
        game.run_for(millis(wait));
        game.seats[0].client.notify(Some(provisional), Say::About(provisional)).unwrap();
        game.seats[0].client.send(Delivery::Reliable, &Say::Number(1)).unwrap();
        game.run_until(|game| game.messages().len() == 2);

        let real = game.server.world().iter().map(|(id, _)| id).find(|id| *id != body).unwrap();
        assert_eq!(game.messages(), [Say::About(real), Say::Number(1)]);
        assert!(game.events.iter().any(|event| matches!(
            event,
            ServerEvent::Message { target, from, .. } if *target == Some(real) && from.owns_target
        )));
    }
}

#[derive(Replicate, Clone, Debug, Default, PartialEq)]
struct Angler {
    hook: Option<EntityId>,
    ticks_left: u8,
    tugs: u8,
}

#[derive(Replicate, Clone, Default)]
struct Rod {
    /// Casts a hook that lasts this many ticks.
    #[net(pulse)]
    cast: u8,
    #[net(pulse)]
    tug: Option<EntityId>,
}

struct Pond;

impl Game for Pond {
    const NAME: &'static str = "pond";
    type Entity = Angler;
    type Input = Rod;
    type Globals = ();
    type Event = ();
    type Message = ();
}

fn fish(step: &mut Step<'_, Pond>) {
    for id in step.simulated() {
        match step.get(id).unwrap().ticks_left {
            0 => {}
            1 => drop(step.despawn(id)),
            _ => step.get_mut(id).unwrap().ticks_left -= 1,
        }
    }
    for (player, rod) in step.inputs() {
        if rod.cast > 0 {
            let hook =
                step.spawn_predicted(player, Angler { ticks_left: rod.cast, ..Angler::default() });
            step.body_mut(player).unwrap().hook = Some(hook);
        }
        if rod.tug.is_some_and(|hook| step.get(hook).is_some()) {
            step.body_mut(player).unwrap().tugs += 1;
        }
    }
}

#[test]
fn a_provisional_id_in_a_field_or_an_input_costs_no_correction() {
    for (life, tugs) in [(1, 0), (2, 0), (5, 1), (60, 1)] {
        let mut pair = crate::pair::Pair::<Pond>::new(Angler::default(), fish);
        pair.frame(&Rod { cast: life, tug: None });
        pair.run(9, &Rod::default());
        let hook = pair.drawn().hook;
        pair.frame(&Rod { cast: 0, tug: hook });
        pair.run(300, &Rod::default());

        assert_eq!(pair.client.stats().corrections, 0, "a life of {life}");
        assert_eq!((pair.drawn(), pair.drawn().tugs), (pair.body().clone(), tugs));
        assert!(hook.is_some() && hook != pair.body().hook);
    }
}
