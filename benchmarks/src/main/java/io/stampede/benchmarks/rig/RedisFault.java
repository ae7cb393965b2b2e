package io.stampede.benchmarks.rig;

import io.stampede.benchmarks.app.Clock;
import io.stampede.benchmarks.app.Contender;
import io.stampede.benchmarks.app.Fleet;
import io.stampede.benchmarks.report.Options;
import io.stampede.benchmarks.report.Table;
import io.stampede.benchmarks.rig.Reads.Ending;
import io.stampede.testing.RedisServer;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.concurrent.CompletableFuture;
import java.util.function.Supplier;

/**
 * Redis fails under steady load, and comes back. A read may then wait for Redis or for the upstream, so Stampede also
 * runs on an upstream that takes no time, where every wait is for Redis.
 */
final class RedisFault implements Scenario {

    enum Fault {
        FROZEN,
        KILLED,
        FLUSHED
    }

    private static final int KEYS = 40;
    private static final Duration TTL = Duration.ofSeconds(8);
    private static final Duration BEFORE = Duration.ofSeconds(3);
    private static final Duration TWO_TIMEOUTS = Duration.ofMillis(500);
    private static final Contender INSTANT = Entrants.BUDGETED.variant("instant", "instant upstream");
    private static final Contender INSTANT_REMOTE =
            INSTANT.variant("remote", "near-cache=false", "stampede.defaults.near-cache=false");

    private final Fault fault;
    private final Duration outage;
    private final Traffic traffic;

    RedisFault(Fault fault, Options options) {
        this.fault = fault;
        outage = options.scaledSeconds(10);
        traffic = new Traffic(100, KEYS, BEFORE.plus(outage.multipliedBy(2)), Duration.ofSeconds(5));
    }

    @Override
    public String name() {
        return "redis-" + fault.name().toLowerCase(Locale.ROOT);
    }

    @Override
    public String title() {
        return "Redis %s%s, %d keys, ttl %s: %s"
                .formatted(
                        fault.name().toLowerCase(Locale.ROOT),
                        fault == Fault.FLUSHED ? "" : " for " + Traffic.seconds(outage),
                        KEYS,
                        Traffic.seconds(TTL),
                        traffic.describe());
    }

    @Override
    public List<String> columns() {
        return List.of("Failed", "Cut off", "Reads that waited", "p99", "Longest", "Peak demand");
    }

    @Override
    public List<Contender> contenders() {
        List<Contender> all = new ArrayList<>(List.of(Entrants.BUDGETED, INSTANT, INSTANT_REMOTE, Contender.REDIS));
        if (fault == Fault.FROZEN) {
            all.addAll(List.of(Contender.REDIS_SYNC, Contender.REDIS_LOCKING));
        }
        all.add(Contender.REDISSON);
        return all;
    }

    @Override
    public Wave wave(Contender contender) {
        if (contender.isStampede()) {
            return Wave.REDIS_FAULTS;
        }
        return contender.equals(Contender.REDIS_LOCKING) ? Wave.POLLING : Wave.PEERS_REDIS_FAULTS;
    }

    @Override
    public Supplier<List<Object>> prepare(Trial trial) {
        Fleet fleet = trial.start(TTL);
        Upstream upstream = trial.upstream();
        boolean instant = List.of(INSTANT, INSTANT_REMOTE).contains(trial.contender());
        return () -> {
            fillGradually(upstream, fleet, trial.contender().isStampede() && !instant);
            upstream.open(instant ? Duration.ZERO : Upstream.LOAD);
            CompletableFuture<?> inflicted = CompletableFuture.runAsync(() -> inflict(fleet.redis()), Threads.POOL);
            Reads reads = trial.drive(fleet, traffic);
            inflicted.join();
            if (trial.contender().isStampede()) {
                trial.targetAllServed();
                if (instant) {
                    trial.target(
                            "longest wait for Redis",
                            reads.latency(1),
                            "at most 2 x 250 ms",
                            reads.latencies().longest() <= (double) TWO_TIMEOUTS.toNanos());
                } else {
                    trial.targetBudget();
                }
            }
            return List.of(
                    reads.count(Ending.FAILED),
                    reads.count(Ending.CUT_OFF),
                    Table.percent(reads.waitingShare()),
                    reads.latency(0.99),
                    reads.latency(1),
                    upstream.peak());
        };
    }

    /** Spreads the keys' ages, so that the fault is the only cause of a herd. Only Stampede heeds how long that takes. */
    private static void fillGradually(Upstream upstream, Fleet fleet, boolean timed) {
        upstream.unlimited(timed ? Upstream.LOAD : Duration.ZERO);
        List<CompletableFuture<?>> loads = new ArrayList<>();
        for (int key = 0; key < KEYS; key++) {
            int each = key;
            loads.add(CompletableFuture.runAsync(() -> fleet.catalog(each).find(each), Threads.POOL));
            Clock.sleep(TTL.dividedBy(2 * KEYS));
        }
        loads.forEach(CompletableFuture::join);
    }

    private void inflict(RedisServer redis) {
        Clock.sleep(BEFORE);
        switch (fault) {
            case FROZEN -> {
                redis.freeze();
                Clock.sleep(outage);
                redis.thaw();
            }
            case KILLED -> {
                redis.kill();
                Clock.sleep(outage);
                redis.restart();
            }
            case FLUSHED -> redis.cli("FLUSHALL");
        }
    }
}
