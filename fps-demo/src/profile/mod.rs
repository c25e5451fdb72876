//! What a player keeps between runs: settings and favourites.
