package io.stampede.benchmarks.rig;

import io.stampede.benchmarks.app.Catalog;
import io.stampede.benchmarks.app.Contender;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;

/** The variants of Stampede that the scenarios share, and the peers that they are held against. */
final class Entrants {

    static final String BUDGET = "stampede.defaults.upstream=database";
    static final String AUTOMATIC_LIMIT = "stampede.upstreams.source.concurrency=auto";
    static final String NO_LIMIT = "stampede.defaults.upstream=none";
    static final String IN_BACKGROUND = "stampede.defaults.refresh=BACKGROUND";

    static final Contender AUTOMATIC = automatic(Contender.LEASE);

    static final Contender UNLIMITED = unlimited(Contender.LEASE);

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

    /** The same contender with an automatic limit for the catalog. */
    static Contender automatic(Contender bare) {
        return automatic(bare, List.of(Catalog.CACHE));
    }

    /** The one place that turns the automatic limit on. The caches call one system, so they name one upstream. */
    static Contender automatic(Contender bare, List<String> caches) {
        List<String> properties = new ArrayList<>(bare.properties());
        properties.add(AUTOMATIC_LIMIT);
        caches.forEach(cache -> properties.add("stampede.caches." + cache + ".upstream=source"));
        return new Contender(bare.id(), bare.label() + ", automatic limit", bare.beans(), List.copyOf(properties));
    }

    static Contender unlimited(Contender bare) {
        return bare.variant("unlimited", "no limit", NO_LIMIT);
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
