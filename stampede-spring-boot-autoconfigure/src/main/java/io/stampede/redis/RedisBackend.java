package io.stampede.redis;

import io.stampede.engine.Backend;
import io.stampede.engine.Budget;
import io.stampede.engine.Change;
import io.stampede.engine.Counts;
import io.stampede.engine.Futures;
import io.stampede.engine.Store;
import io.stampede.engine.Time;
import io.stampede.engine.Upstream;
import io.stampede.local.LocalBackend;
import io.stampede.policy.Policy;
import io.stampede.policy.Setting;
import io.stampede.redis.wire.Line;
import io.stampede.redis.wire.Wire;
import java.lang.reflect.Type;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.Future;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.stream.IntStream;
import org.apache.commons.logging.Log;
import org.apache.commons.logging.LogFactory;
import org.springframework.data.redis.connection.RedisConnectionFactory;

/** One node of a fleet: puts the parts together, drives them from one timer, and routes what Redis announces. */
public final class RedisBackend implements Backend {

    private static final Log log = LogFactory.getLog(RedisBackend.class);

    private final RedisSettings settings;
    private final Time time;
    private final Wire wire;
    private final LocalBackend copies;
    private final Fleet fleet;
    private final Link link;
    private final Evictions evictions;
    private final Listener listener;
    private final Heartbeat heartbeat;
    private final Map<String, FleetBudget> budgets = new ConcurrentHashMap<>();

    private final AtomicBoolean warnedOfStop = new AtomicBoolean();

    /** Empty while stopped. Written under the monitor. */
    private volatile List<Future<?>> timers = List.of();

    public RedisBackend(RedisConnectionFactory factory, RedisSettings settings, Time time) {
        this.settings = settings;
        this.time = time;
        wire = Wire.of(factory);
        Layout layout = new Layout(settings.keyPrefix(), wire.isCluster());
        copies = new LocalBackend(time);
        link = new Link(new Line(wire, layout.partitions(), settings.timeout(), time), time);
        List<Trust> trusts = IntStream.range(0, layout.partitions())
                .mapToObj(partition -> new Trust(partition, copies))
                .toList();
        fleet = new Fleet(link, layout, new Leases(link, time), trusts, new NearMemory(settings.nearCacheBytes()));
        listener =
                new Listener(wire, link.line(), List.of(layout.events(), layout.inbox(link.node())), this::hear, time);
        evictions = new Evictions(fleet, copies, listener, time);
        heartbeat = new Heartbeat(fleet, listener, evictions, time);
    }

    /** Joins the fleet. It waits a few seconds at most to learn whether Redis is there, and never fails. */
    public synchronized void start() {
        if (timers.isEmpty()) {
            CompletableFuture<?> firstBeat = heartbeat.start();
            timers = List.of(
                    time.every(link.line().tickLength().toNanos(), this::tick),
                    time.every(Duration.ofSeconds(1).toNanos(), copies::sweep));
            firstBeat.join();
        }
    }

    /** Gives up this node's leases and permits, then disconnects. Calls go on working, offline. */
    public synchronized void stop() {
        if (timers.isEmpty()) {
            return;
        }
        List<CompletableFuture<?>> farewells =
                new ArrayList<>(List.of(heartbeat.stop(), fleet.leases().endAll()));
        budgets.values().forEach(budget -> farewells.add(budget.leave()));
        if (link.isReachable()) {
            farewells.add(evictions.replay());
        }
        // A client that shuts down in the middle of connecting logs errors.
        farewells.add(time.within(settings.timeout().toNanos(), listener.settled(), false));
        link.stop();
        Futures.all(farewells).exceptionally(failure -> null).join();
        listener.stop();
        link.line().disconnect();
        time.within(settings.timeout().toNanos(), wire.closed().handle((closed, failure) -> true), false)
                .join();
        evictions.stopWaiting();
        timers.forEach(timer -> timer.cancel(false));
        timers = List.of();
        if (evictions.unconfirmed() > 0) {
            log.warn("Stopping with " + evictions.unconfirmed() + " evictions that Redis has not confirmed. Unless this"
                    + " node starts again, others may serve those entries until their ttl ends.");
        }
        // Nobody is left to poll for those who still queue.
        budgets.values().forEach(FleetBudget::takeTurn);
    }

    private void tick() {
        link.line().tick();
        evictions.tick();
        heartbeat.tick();
        fleet.leases().tick();
        budgets.values().forEach(FleetBudget::tick);
    }

    /** A message that makes no sense is dropped. If it was an eviction, the gap in the numbers gives it away. */
    private void hear(String message) {
        try {
            String rest = message.substring(2);
            switch (message.charAt(0)) {
                case 'E' -> evictions.hear(Announcement.parse(message));
                case 'A' ->
                    evictions.hearConfirmation(
                            rest.substring(0, rest.indexOf(' ')), rest.substring(rest.indexOf(' ') + 1));
                case 'W' -> fleet.leases().wake(rest);
                case 'U' -> Optional.ofNullable(budgets.get(rest)).ifPresent(FleetBudget::takeTurn);
                default -> log.debug("Ignored a message of an unknown kind");
            }
        } catch (RuntimeException e) {
            log.debug("Ignored a malformed message", e);
        }
    }

    @Override
    public Store open(String cache, Policy policy, Type valueType, Counts counts) {
        Packer packer = new Packer(settings.codecFor().apply(policy, valueType), settings);
        RedisStore store = new RedisStore(
                cache, policy, copies.open(cache, policy, valueType, counts), packer, fleet, settings.maxValueBytes());
        evictions.add(cache, policy);
        heartbeat.add(store.census());
        return store;
    }

    @Override
    public Budget budget(Upstream upstream, long lease) {
        FleetBudget budget = budgets.computeIfAbsent(
                Setting.relaxed(upstream.name()),
                name -> new FleetBudget(name, upstream.limits(), lease, link, fleet.layout(), time));
        budget.shortenLease(lease);
        return budget;
    }

    @Override
    public CompletableFuture<?> apply(List<Change> changes) {
        if (timers.isEmpty() && !warnedOfStop.getAndSet(true)) {
            log.warn(
                    "An eviction came after this node had left Redis. Unless it starts again, others will not hear of it.");
        }
        return evictions.apply(changes);
    }

    @Override
    public Status status() {
        long now = time.now();
        boolean trusts = fleet.trusts().stream().allMatch(trust -> trust.holds(now));
        return new Status(link.state(), link.node(), link.nodes(), evictions.unconfirmed(), link.outages(), trusts);
    }
}
