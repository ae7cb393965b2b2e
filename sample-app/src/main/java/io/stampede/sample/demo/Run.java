package io.stampede.sample.demo;

import io.stampede.sample.catalogue.Prices;
import java.time.Duration;
import java.util.List;
import java.util.Random;
import java.util.concurrent.Executors;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.TimeUnit;

/** One stampede: the same reads, at the same moments, on both catalogues. It ends when the last has its answer. */
final class Run {

    record Report(
            Scenario scenario,
            boolean running,
            long seconds,
            long sampleMillis,
            Crowd.Figures cacheable,
            Crowd.Figures stampede) {}

    private static final long SAMPLE_MILLIS = 200;

    private final Scenario scenario;
    private final Duration duration;
    private final Crowd cacheable;
    private final Crowd stampede;
    private final List<Crowd> crowds;
    private final ScheduledExecutorService clock = Executors.newSingleThreadScheduledExecutor();
    private final Random random = new Random();

    /** Only the clock's thread uses it. */
    private long readsLeft;

    Run(Scenario scenario, Duration duration, Crowd cacheable, Crowd stampede) {
        this.scenario = scenario;
        this.duration = duration;
        this.cacheable = cacheable;
        this.stampede = stampede;
        crowds = List.of(cacheable, stampede);
        readsLeft = duration.toSeconds() * scenario.readsPerSecond;
    }

    void start(Prices prices) {
        if (scenario == Scenario.FORGOTTEN_EVICTION) {
            // A run begins with an eviction. A change within replica-lag of that would pass for a replica that lagged.
            clock.scheduleAtFixedRate(new Repricing(prices, scenario.keys), 4, 2, TimeUnit.SECONDS);
        }
        long gap = Duration.ofSeconds(1).dividedBy(scenario.readsPerSecond).toNanos();
        clock.scheduleAtFixedRate(this::sample, 0, SAMPLE_MILLIS, TimeUnit.MILLISECONDS);
        clock.scheduleAtFixedRate(this::read, 0, gap, TimeUnit.NANOSECONDS);
    }

    private void read() {
        if (readsLeft-- > 0) {
            String sku = "p" + (1 + random.nextInt(scenario.keys));
            crowds.forEach(crowd -> crowd.read(sku));
        } else {
            crowds.forEach(Crowd::disperse);
        }
    }

    private void sample() {
        boolean last = crowds.stream().allMatch(Crowd::isGone);
        crowds.forEach(Crowd::sample);
        if (last) {
            stop();
        }
    }

    void stop() {
        clock.shutdown();
        crowds.forEach(Crowd::disperse);
    }

    boolean isRunning() {
        return !clock.isShutdown();
    }

    Report report() {
        return new Report(
                scenario, isRunning(), duration.toSeconds(), SAMPLE_MILLIS, cacheable.figures(), stampede.figures());
    }
}
