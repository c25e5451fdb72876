//! Recordings and the leaderboard.
