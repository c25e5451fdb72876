use crate::scenario::*;

#[test]
fn one_hitch_costs_no_snapshot_but_a_server_that_stays_behind_sends_only_the_newest() {
    let mut game = Scenario::new(1).joined(Link::round_trip_ms(20));
    let mut stall = |times: u32| {
        let (ticks, snapshots) = (game.server.stats().ticks, game.server_stats(0).snapshots);
        for _ in 0..times {
            game.server_frozen_until = game.net.now() + millis(125);
            game.run_for(millis(125));
        }
        game.run_for(SECOND);
        (game.server.stats().ticks - ticks, game.server_stats(0).snapshots - snapshots)
    };
    assert_eq!(stall(1), (8 + 64, 8 + 64));
    assert_eq!(stall(10), (80 + 64, 8 + 9 + 64));
}
