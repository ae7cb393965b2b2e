package io.stampede.benchmarks.rig;

import io.stampede.benchmarks.app.Contender;
import java.util.List;
import java.util.stream.Stream;

/** The variants of Stampede that the scenarios share, and the peers that they are held against. */
final class Entrants {

    static final String BUDGET = "stampede.defaults.upstream=database";
    static final String NO_LIMIT = "stampede.defaults.upstream=none";
    static final String IN_BACKGROUND = "stampede.defaults.refresh=BACKGROUND";

    /** The bare annotation, in an application that has Redis. */
    static final Contender AUTOMATIC = automatic(Contender.LEASE);

    static final Contender UNLIMITED = Contender.LEASE.variant("unlimited", "no limit", NO_LIMIT);

    static final Contender BUDGETED = Contender.LEASE.variant(
            "budget",
            "budget " + Upstream.CAPACITY,
            BUDGET,
            "stampede.upstreams.database.concurrency=" + Upstream.CAPACITY);

    private static final String UNEVEN = "uneven";
    private static final double UNEVEN_SIGMA = 0.7;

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

    /** The same contender, labelled for a table in which others have a budget or no limit. */
    static Contender automatic(Contender bare) {
        return new Contender(bare.id(), bare.label() + ", automatic limit", bare.beans(), bare.properties());
    }

    /** Each contender with loads that all take the same time, and then each with log-normal load times. */
    static List<Contender> evenAndUneven(Contender... even) {
        return Stream.concat(Stream.of(even), Stream.of(even).map(Entrants::uneven))
                .toList();
    }

    /** The standard deviation of the logarithm of this contender's load times. */
    static double sigma(Contender contender) {
        return contender.id().endsWith(UNEVEN) ? UNEVEN_SIGMA : 0;
    }

    /** The variant of {@code other} that has the same load times as {@code contender}. */
    static Contender onLoadsOf(Contender contender, Contender other) {
        return sigma(contender) == 0 ? other : uneven(other);
    }

    private static Contender uneven(Contender contender) {
        return contender.variant(UNEVEN, "uneven loads");
    }

    static Contender background(Contender contender) {
        return contender.variant("background", "BACKGROUND", IN_BACKGROUND);
    }

    static List<Contender> withPeers(Contender... ours) {
        return Stream.concat(Stream.of(ours), PEERS.stream()).toList();
    }
}
