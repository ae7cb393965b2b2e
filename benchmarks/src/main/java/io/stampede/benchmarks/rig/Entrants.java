package io.stampede.benchmarks.rig;

import io.stampede.benchmarks.app.Contender;
import java.util.List;
import java.util.stream.Stream;

/** The variants of Stampede that the scenarios share, and the peers that they are held against. */
final class Entrants {

    static final String BUDGET = "stampede.defaults.upstream=database";
    static final String IN_BACKGROUND = "stampede.defaults.refresh=BACKGROUND";

    static final Contender BUDGETED = Contender.LEASE.variant(
            "budget",
            "budget " + Upstream.CAPACITY,
            BUDGET,
            "stampede.upstreams.database.concurrency=" + Upstream.CAPACITY);

    private static final List<Contender> PEERS = List.of(
            Contender.CAFFEINE,
            Contender.CAFFEINE_SYNC,
            Contender.CAFFEINE_REFRESH,
            Contender.CAFFEINE_STALE,
            Contender.REDIS,
            Contender.REDIS_SYNC,
            Contender.REDIS_LOCKING,
            Contender.REDISSON);

    private Entrants() {}

    static Contender background(Contender contender) {
        return contender.variant("background", "BACKGROUND", IN_BACKGROUND);
    }

    static List<Contender> withPeers(Contender... ours) {
        return Stream.concat(Stream.of(ours), PEERS.stream()).toList();
    }
}
