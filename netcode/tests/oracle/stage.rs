//! One seed's server, clients and links, and all that befalls them.

use crate::eye::{self, Eye, Facts, Frame};
use crate::ledger::Ledger;
use crate::script::Script;
use crate::shots::{self, Relinks, Shot};
use crate::zoo::*;
use fragwire::glam::Vec2;
use fragwire::sim::{Link, Network, Socket};
use fragwire::*;
use std::collections::BTreeMap;
use std::time::Duration;

const PLAY: Duration = Duration::from_secs(9);
const SERVER_POLL: Duration = Duration::from_millis(2);

fn millis(count: u64) -> Duration {
    Duration::from_millis(count)
}

fn pick<T: Copy>(rng: &mut Rng, choices: &[T]) -> T {
    choices[rng.below(choices.len() as u64) as usize]
}

/// Whether something that happens once in `mean` does so in `span`.
fn happens(rng: &mut Rng, span: Duration, mean: Duration) -> bool {
    rng.fraction() < span.div_duration_f64(mean)
}

/// How much has been checked.
#[derive(Debug, Default)]
pub struct Tally {
    pub frames: u64,
    pub strides: u64,
    pub shots: u64,
    /// Those of them whose view the server held to its limits, on a link with no trouble.
    pub shots_limited_in_calm: u64,
    pub shots_limited: u64,
    pub exact_rewinds: u64,
    pub exact_shared_rewinds: u64,
    pub large_states: u64,
    pub snapshots_deferring: u64,
}

/// What has befallen a link, until a time.
#[derive(Clone, Copy)]
enum Trouble {
    /// Packets are held and then let go together.
    Stall,
    /// The delay leaps, and drains at half the speed of time.
    Spike,
    Outage,
    Freeze,
}

struct Seat {
    client: Client<Zoo>,
    socket: Socket,
    round_trip_ms: u64,
    link: fn(u64) -> Link,
    trouble: Option<(Trouble, Time)>,
    upset: Time,
    has_crowd: bool,
    /// How long the server has paused since the trouble began, until the seat has caught up.
    missed_pause: Duration,
    corrected: Time,
    /// When its prediction last waited at `max_resimulated_ticks`. The time lost becomes a gap.
    capped: Time,
    frame: Duration,
    last_frame: Time,
    next_frame: Time,
    /// Whether it aims before its ticks, as the tutorial does, or after.
    aims_first: bool,
    /// Whether it gives the time of its input events.
    times_events: bool,
    /// The number of the last state of the blocks and maps that it drew.
    large_stamp: usize,
    reins: Reins,
    eye: Eye,
    relinks: Relinks,
    clicks: BTreeMap<u32, (Time, Frame)>,
    /// The server's counts of its missed inputs, deferring snapshots and limited views.
    counts: [u64; 3],
    missed: Time,
    deferred: Option<Time>,
}

pub struct Stage {
    net: Network,
    rng: Rng,
    server: Server<Zoo>,
    socket: Socket,
    script: Script,
    ledger: Option<Ledger>,
    seats: Vec<Seat>,
    /// The mean time between the script's acts.
    pace: Duration,
    is_stormy: bool,
    paused_at: Time,
    paused_until: Time,
    frozen_until: Time,
}

impl Stage {
    pub fn new(seed: u64) -> Self {
        let mut net = Network::new(seed);
        let (mut rng, mut config) = (net.rng(), ServerConfig::default());
        config.tick_rate = pick(&mut rng, &[20, 30, 64, 64, 64, 128]);
        config.max_rewind = millis(pick(&mut rng, &[600, 1000]));
        // Some servers share records, some of those have enough entities to stream, and some need
        // several datagrams for a snapshot.
        let (mut herd, mut crowd) = (0, 0);
        match seed % 10 {
            1 | 2 => config.share_records_from = 1,
            5 => (config.share_records_from, herd) = (1, 40),
            3 => (config.snapshot_datagram_bytes, crowd) = (300, 70),
            _ => {}
        }
        // Some let clients predict what they do not own, and some of those delay inputs.
        let shares = matches!(seed % 20, 2 | 3 | 8 | 11 | 12 | 18);
        match seed % 20 {
            8 => config.input_delay = millis(60)..=millis(60),
            11 => config.input_delay = Duration::ZERO..=millis(100),
            18 => config.max_resimulated_ticks = Some(config.tick_rate / 6 + 4),
            _ => {}
        }
        let mut server = Server::new(config, SecretKey::generate(&mut rng), net.rng()).unwrap();
        let socket = net.bind("10.0.0.1:27800".parse().unwrap());
        let mut script = Script::new(net.rng(), pick(&mut rng, &[4, 10, 10, 30]) + herd + crowd);
        script.shares = shares;
        server.set_interest(script.curtain.clone());
        script.populate(server.world_mut());
        let seats = (0..1 + rng.below(2))
            .map(|number| Seat::new(&mut net, number as u8, socket, crowd > 0))
            .map(|seat| Seat { times_events: shares, ..seat })
            .collect();
        let (pace, is_stormy) = (millis(pick(&mut rng, &[30, 100, 400])), rng.below(2) == 0);
        let (paused_at, paused_until, frozen_until) = Default::default();
        Self {
            net,
            rng,
            server,
            socket,
            script,
            ledger: matches!(seed % 20, 12 | 14 | 15).then(|| Ledger::new(seed)),
            seats,
            pace,
            is_stormy,
            paused_at,
            paused_until,
            frozen_until,
        }
    }

    pub fn play(mut self, tally: &mut Tally) -> Result<(), String> {
        let result = self.run(PLAY, true, tally).and_then(|()| self.stop(tally));
        tally.strides += self.seats.iter().map(|seat| seat.eye.strides).sum::<u64>();
        result.map_err(|fault| format!("at {:?}, {fault}", self.net.now().since(Time::ZERO)))
    }

    /// Once the server has stopped, each client draws its last tick.
    fn stop(&mut self, tally: &mut Tally) -> Result<(), String> {
        self.run(millis(1500), false, tally)?;
        let stats = self.server.connections().filter_map(|it| self.server.connection_stats(it));
        tally.snapshots_deferring += stats.map(|stats| stats.snapshots_deferring).sum::<u64>();
        // A narrow link has to work off its backlog.
        for waited in 0.. {
            let truth = self.server.world().large_state();
            match self.seats.iter().all(|seat| seat.client.large_state() == truth) {
                true => break,
                false if waited == 40 => return Err("the blocks and maps never caught up".into()),
                false => self.run(millis(250), false, tally)?,
            }
        }
        self.server.stop();
        for _ in 0..20 {
            self.run(millis(250), false, tally)?;
            if self.check_last_tick().is_ok() {
                break;
            }
        }
        self.check_last_tick()
    }

    fn check_last_tick(&self) -> Result<(), String> {
        let world = self.server.world();
        let shown = world.iter().filter(|(_, animal)| !self.script.curtain.hides(animal.serial));
        for (id, truth) in shown.filter_map(|(id, _)| Some((id, placed(world, id)?))) {
            let is_there = |drawn: &Animal| {
                drawn.at.distance(truth.at) < 0.001 && drawn.health == truth.health
            };
            let mut drawn = self.seats.iter().map(|seat| seat.client.entity(id));
            if let Some(drawn) = drawn.find(|drawn| !drawn.as_ref().is_some_and(is_there)) {
                return Err(format!("{id} ends as\n{drawn:?}\nand should as\n{truth:?}"));
            }
        }
        Ok(())
    }

    fn run(&mut self, span: Duration, is_eventful: bool, tally: &mut Tally) -> Result<(), String> {
        let (end, mut next_poll) = (self.net.now() + span, self.net.now());
        while self.net.now() < end {
            let now = self.seats.iter().map(|seat| seat.next_frame).fold(next_poll, Time::min);
            self.net.advance(now.since(self.net.now()));
            if now >= next_poll {
                next_poll = now + SERVER_POLL;
                if is_eventful {
                    self.stir(now);
                }
                for seat in &mut self.seats {
                    seat.set_link(&mut self.net);
                    seat.follow_pause(now, self.server.is_paused());
                }
                if now >= self.frozen_until {
                    self.serve(is_eventful, tally)?;
                }
            }
            for seat in self.seats.iter_mut().filter(|seat| seat.next_frame <= now) {
                seat.frame(&mut self.net, &mut self.rng, &self.server, &self.script)?;
                tally.frames += 1;
                if let Some(ledger) = &self.ledger {
                    tally.large_states +=
                        u64::from(ledger.check(&mut seat.client, &mut seat.large_stamp)?);
                }
            }
        }
        Ok(())
    }

    /// What happens to the server and the links, between ticks.
    fn stir(&mut self, now: Time) {
        let mut happens =
            |seconds| happens(&mut self.rng, SERVER_POLL, Duration::from_secs(seconds));
        let [pauses, resets, freezes, troubles] = [10, 20, 20, 2].map(&mut happens);
        let until = now + millis(pick(&mut self.rng, &[30, 100, 200, 400, 900]));
        if pauses {
            self.paused_until = until;
        }
        if resets {
            self.server.reset("again");
            self.script.populate(self.server.world_mut());
        }
        if resets || freezes && self.is_stormy {
            self.frozen_until = if resets { now } else { until };
            self.seats.iter_mut().for_each(|seat| seat.upset = seat.upset.max(self.frozen_until));
        }
        let number = self.rng.below(self.seats.len() as u64) as usize;
        let seat = &mut self.seats[number];
        if troubles && self.is_stormy && seat.trouble.is_none() {
            let kinds = [Trouble::Stall, Trouble::Spike, Trouble::Outage, Trouble::Freeze];
            (seat.trouble, seat.upset) = (Some((pick(&mut self.rng, &kinds), until)), until);
        }
    }

    fn serve(&mut self, is_eventful: bool, tally: &mut Tally) -> Result<(), String> {
        let now = self.net.now();
        self.net.exchange(self.socket, &mut self.server);
        while let Some(event) = self.server.poll_event() {
            if let ServerEvent::PlayerJoined { player, .. } = event {
                self.script.players.push(player);
                self.script.give_body(self.server.world_mut(), player);
                self.script.observe(self.server.world(), now);
            }
        }
        let has_stopped = self.server.connections().next().is_none() && !is_eventful;
        self.server.set_paused(now < self.paused_until || has_stopped);
        if is_eventful && happens(&mut self.rng, SERVER_POLL, 2 * self.pace) {
            self.script.act(self.server.world_mut(), now);
        }
        if self.server.is_paused() {
            self.paused_at = now;
        }
        loop {
            let Some(mut step) = self.server.next_tick() else { break };
            let verdicts = self.seats.iter_mut().map(|seat| seat.judge(&step, &self.script));
            let verdicts = verdicts.collect::<Result<Vec<_>, _>>()?;
            check_order_of_presses(&step)?;
            play(&mut step);
            self.ledger.iter_mut().filter(|_| is_eventful).for_each(|it| it.edit(&mut step));
            if is_eventful
                && happens(&mut self.rng, Duration::from_secs_f32(step.dt()), 2 * self.pace)
            {
                self.script.act(&mut step, now);
            }
            self.script.observe(&step, now);
            drop(step);
            for (seat, verdict) in self.seats.iter_mut().zip(verdicts) {
                let is_limited = seat.follow_counts(&self.server);
                let Some(verdict) = verdict else { continue };
                tally.shots += 1;
                // Acks are lost with inputs until they are sent again, and a rewind does not reach into a pause with changes.
                let has_doubts = seat.is_tight(now) && now.since(seat.missed) < millis(2500)
                    || now.since(self.paused_at)
                        < millis(if seat.is_tight(now) || now.since(seat.upset) < millis(2000) {
                            2500
                        } else {
                            1000
                        });
                if is_limited {
                    tally.shots_limited += 1;
                    tally.shots_limited_in_calm += u64::from(now.since(seat.upset) > millis(2000));
                } else {
                    let [all, shared] = verdict
                        .or_else(|fault| if has_doubts { Ok([0, 0]) } else { Err(fault) })?;
                    tally.exact_rewinds += all;
                    tally.exact_shared_rewinds += shared;
                }
            }
        }
        self.net.exchange(self.socket, &mut self.server);
        Ok(())
    }
}

fn check_order_of_presses(step: &Step<'_, Zoo>) -> Result<(), String> {
    let presses: Vec<_> =
        step.inputs_by_press().map(|(player, reins)| (step.pressed_at(player), reins)).collect();
    let has_moment_if_pressed = |(moment, reins): &(Option<f32>, Reins)| {
        moment.is_some() == (reins.fire || reins.launch > 0)
    };
    let is_right = presses.len() == step.inputs().count()
        && presses.is_sorted_by_key(|(moment, _)| *moment)
        && presses.iter().all(has_moment_if_pressed);
    is_right.then_some(()).ok_or_else(|| format!("the presses are {presses:?}"))
}

/// A game takes it for granted that it can change what a player controls.
fn check_control(world: &World<Zoo>, players: &[PlayerId]) -> Result<(), String> {
    let mut controlled = players.iter().flat_map(|&player| world.controlled(player));
    match controlled.find(|&&id| world.simulated().all(|it| it != id)) {
        Some(id) => Err(format!("{id} is controlled, and not simulated")),
        None => Ok(()),
    }
}

impl Seat {
    fn new(net: &mut Network, number: u8, server: Socket, has_crowd: bool) -> Self {
        let (mut rng, mut config) = (net.rng(), ClientConfig::default());
        let budget =
            pick(&mut rng, &[Rates::UNLIMITED, Rates::UNLIMITED, Rates::MOBILE, Rates::MODEM]);
        // A narrow link has one datagram a snapshot.
        let budget = if has_crowd { Rates::UNLIMITED } else { budget };
        config.rates = budget;
        let mut client = Client::new(config, SecretKey::generate(&mut rng), net.rng()).unwrap();
        client.connect(net.address(server));
        let links: [fn(u64) -> Link; 4] = [
            Link::round_trip_ms,
            |ms| Link::round_trip_ms(ms).jitter_ms(ms.min(10)),
            |ms| Link::round_trip_ms(ms).loss(0.03).duplicates(0.03),
            |ms| Link::round_trip_ms(ms).jitter_ms(ms.min(20)).loss(0.1),
        ];
        Self {
            client,
            socket: net.bind(([10, 0, 1, number + 1], 5000).into()),
            round_trip_ms: pick(&mut rng, &[0, 20, 60, 100, 150]),
            link: pick(&mut rng, &links),
            trouble: None,
            upset: Time::ZERO,
            has_crowd,
            missed_pause: Duration::ZERO,
            corrected: Time::ZERO,
            capped: Time::ZERO,
            frame: Duration::from_secs(1) / pick(&mut rng, &[30, 60, 75, 144, 240, 500]),
            last_frame: Time::ZERO,
            next_frame: Time::ZERO,
            aims_first: rng.below(3) == 0,
            times_events: false,
            large_stamp: 0,
            reins: Reins::default(),
            eye: Eye::default(),
            relinks: Relinks::default(),
            clicks: BTreeMap::new(),
            counts: [0; 3],
            deferred: None,
            missed: Time::ZERO,
        }
    }

    fn set_link(&mut self, net: &mut Network) {
        let now = net.now();
        self.trouble.take_if(|(_, until)| *until <= now);
        let (trouble, until) = self.trouble.unwrap_or((Trouble::Stall, now));
        let left_ms = until.since(now).as_millis() as u64;
        let link = match trouble {
            Trouble::Stall => (self.link)(self.round_trip_ms + 2 * left_ms),
            Trouble::Spike => (self.link)(self.round_trip_ms + left_ms),
            Trouble::Outage => Link::down(),
            Trouble::Freeze => return self.next_frame = until,
        };
        net.set_link(self.socket, link);
    }

    fn follow_pause(&mut self, now: Time, is_paused: bool) {
        if now.since(self.upset) > millis(1000) {
            self.missed_pause = Duration::ZERO;
        } else if is_paused {
            self.missed_pause += SERVER_POLL;
        }
    }

    fn frame(
        &mut self,
        net: &mut Network,
        rng: &mut Rng,
        server: &Server<Zoo>,
        script: &Script,
    ) -> Result<(), String> {
        let now = net.now();
        let elapsed = now.since(std::mem::replace(&mut self.last_frame, now));
        self.next_frame = now + self.frame.mul_f64(0.9 + 0.2 * rng.fraction());
        net.exchange(self.socket, &mut self.client);
        let mut has_rejected = false;
        while let Some(event) = self.client.poll_event() {
            has_rejected |= matches!(event, ClientEvent::SpawnRejected { .. });
            if let ClientEvent::WorldStarted { .. } = event {
                self.eye.start_world();
            }
        }
        if self.aims_first {
            self.eye.take_changes(&mut self.client)?;
            self.give_input(rng, elapsed, script)?;
        }
        self.client.world().map_or(Ok(()), |world| check_control(world, &script.players))?;
        self.step_ticks();
        self.client.world().into_iter().for_each(|world| self.relinks.follow(world, now));
        let (tick, cap) = (self.client.tick(), server.config().max_resimulated_ticks);
        if cap.is_some_and(|cap| tick == self.client.snapshot_tick() + cap.into())
            && self.client.predicted_render_tick() == tick.0 as f64
        {
            self.capped = now;
        }
        let (seconds, is_restored) = (elapsed.as_secs_f32(), self.corrected == now);
        let (client, truth) = (&self.client, server.world());
        let missed_pause = self.missed_pause.as_secs_f32();
        self.eye.look(&Facts {
            client,
            truth,
            script,
            seconds,
            is_restored,
            has_rejected,
            missed_pause,
        })?;
        self.eye.follow_changes(&mut self.client)?;
        if !self.aims_first {
            self.give_input(rng, elapsed, script)?;
        }
        net.exchange(self.socket, &mut self.client);
        Ok(())
    }

    /// If it fires in this tick: how its rewind compares with the frame of its click.
    fn judge(
        &mut self,
        step: &Step<'_, Zoo>,
        script: &Script,
    ) -> Result<Option<Result<[u64; 2], String>>, String> {
        let is_own =
            |(player, reins): &(PlayerId, Reins)| reins.fire && self.client.players() == [*player];
        let Some((player, reins)) = step.inputs().find(is_own) else { return Ok(None) };
        let (at, frame) = self.clicks.remove(&reins.aim).ok_or("a shot has another frame's aim")?;
        shots::check_secrets(step, player, script)?;
        // Acks do not reach across an outage, so the server learns late which datagrams were lost in it.
        if self.has_crowd && self.upset > Time::ZERO && at.since(self.upset) < millis(2000) {
            return Ok(Some(Ok([0, 0])));
        }
        // A datagram that is lost at the start of a trouble defers its entities for as long as that lasts.
        let has_waited =
            self.has_crowd && self.upset > Time::ZERO && at.since(self.upset) < millis(5000);
        let is_late = [self.is_tight(at) || has_waited, at.since(self.upset) < millis(1500)];
        let lateness = millis(1500) * is_late.into_iter().map(u32::from).sum();
        let shot = Shot {
            player,
            frame: &frame,
            at,
            corrected: self.corrected.max(self.capped).max(self.missed),
            lateness,
            relinks: &self.relinks,
        };
        Ok(Some(shots::check_exact(step, &shot, script)))
    }

    /// Returns whether the server has held the last tick's view to its limits.
    fn follow_counts(&mut self, server: &Server<Zoo>) -> bool {
        let connection = self.client.players().first().and_then(|it| server.connection_of(*it));
        let Some(stats) = connection.and_then(|it| server.connection_stats(it)) else {
            return false;
        };
        let counts = [stats.inputs_missed, stats.snapshots_deferring, stats.views_limited];
        let before = std::mem::replace(&mut self.counts, counts);
        let [has_missed, has_deferred, is_limited] = [0, 1, 2].map(|at| counts[at] > before[at]);
        self.missed = if has_missed { server.now() } else { self.missed };
        self.deferred = has_deferred.then(|| server.now()).or(self.deferred);
        is_limited
    }

    /// Whether an entity may be drawn late, for want of room in the snapshots.
    fn is_tight(&self, now: Time) -> bool {
        self.deferred.is_some_and(|at| now.since(at) < millis(5000))
    }

    fn step_ticks(&mut self) {
        let now = self.client.now();
        while let Some(mut step) = self.client.next_tick() {
            if step.restored().is_some() {
                self.corrected = now;
            }
            play(&mut step);
        }
    }

    fn give_input(
        &mut self,
        rng: &mut Rng,
        elapsed: Duration,
        script: &Script,
    ) -> Result<(), String> {
        let Some(&player) = self.client.players().first() else { return Ok(()) };
        if happens(rng, elapsed, millis(400)) {
            let mut axis = || pick(rng, &[-1.0, 0.0, 1.0]);
            (self.reins.walk, self.reins.turn) = (Vec2::new(axis(), axis()), axis());
        }
        self.reins.aim += 1;
        let launch =
            if happens(rng, elapsed, millis(1500)) { pick(rng, &[1, 5, 30, 90]) } else { 0 };
        let fire = happens(rng, elapsed, millis(100)) && self.client.world().is_some();
        if fire {
            self.clicks
                .insert(self.reins.aim, (self.client.now(), eye::draw(&self.client, script)?));
        }
        let reins = Reins { fire, launch, ..self.reins.clone() };
        match self.times_events {
            true => self.client.set_input_at(
                player,
                &reins,
                self.client.now() - elapsed.mul_f64(rng.fraction()),
            ),
            false => self.client.set_input(player, &reins),
        }
        Ok(())
    }
}
