package io.stampede.redis;

import io.stampede.budget.Budget;
import io.stampede.concurrent.Futures;
import io.stampede.concurrent.Time;
import io.stampede.local.LocalBackend;
import io.stampede.policy.Limits;
import io.stampede.policy.Policy;
import io.stampede.policy.Setting;
import io.stampede.redis.client.CommandExecutor;
import io.stampede.redis.client.KeyLayout;
import io.stampede.redis.client.RedisAvailability;
import io.stampede.redis.client.RedisDriver;
import io.stampede.redis.client.Subscriber;
import io.stampede.redis.invalidation.Evictions;
import io.stampede.redis.invalidation.InvalidationMessage;
import io.stampede.redis.invalidation.NearCacheLease;
import io.stampede.redis.store.Leases;
import io.stampede.redis.store.NearCacheMemory;
import io.stampede.redis.store.RedisStore;
import io.stampede.redis.store.StoreContext;
import io.stampede.redis.store.ValueEncoder;
import io.stampede.store.Backend;
import io.stampede.store.Change;
import io.stampede.store.Counts;
import io.stampede.store.Store;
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
    private final RedisDriver driver;
    private final LocalBackend copies;
    private final StoreContext context;
    private final RedisAvailability availability;
    private final Evictions evictions;
    private final Subscriber subscriber;
    private final Heartbeat heartbeat;
    private final Map<String, FleetBudget> budgets = new ConcurrentHashMap<>();

    private final AtomicBoolean warnedOfStop = new AtomicBoolean();

    /** Empty while stopped. Written under the monitor. */
    private volatile List<Future<?>> timers = List.of();

    public RedisBackend(RedisConnectionFactory factory, RedisSettings settings, Time time) {
        this.settings = settings;
        this.time = time;
        driver = RedisDriver.of(factory);
        KeyLayout layout = new KeyLayout(settings.keyPrefix(), driver.isCluster());
        copies = new LocalBackend(time);
        availability =
                new RedisAvailability(new CommandExecutor(driver, layout.partitions(), settings.timeout(), time), time);
        List<NearCacheLease> nearCacheLeases = IntStream.range(0, layout.partitions())
                .mapToObj(partition -> new NearCacheLease(partition, copies::apply))
                .toList();
        context = new StoreContext(
                availability,
                layout,
                new Leases(availability, time),
                nearCacheLeases,
                new NearCacheMemory(settings.nearCacheBytes()));
        subscriber = new Subscriber(
                driver,
                availability.commands(),
                List.of(layout.events(), layout.inbox(availability.node())),
                this::hear,
                time);
        evictions = new Evictions(context, copies, subscriber, time);
        heartbeat = new Heartbeat(context, subscriber, evictions, time);
    }

    /** Joins the fleet. It waits a few seconds at most to learn whether Redis is there, and never fails. */
    public synchronized void start() {
        if (timers.isEmpty()) {
            CompletableFuture<?> firstBeat = heartbeat.start();
            timers = List.of(
                    time.every(availability.commands().tickLength().toNanos(), this::tick),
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
                new ArrayList<>(List.of(heartbeat.stop(), context.leases().endAll()));
        budgets.values().forEach(budget -> farewells.add(budget.leave()));
        if (availability.isReachable()) {
            farewells.add(evictions.replay());
        }
        // A client that shuts down in the middle of connecting logs errors.
        farewells.add(time.within(settings.timeout().toNanos(), subscriber.settled(), false));
        availability.stop();
        Futures.all(farewells).exceptionally(failure -> null).join();
        subscriber.stop();
        availability.commands().disconnect();
        time.within(settings.timeout().toNanos(), driver.closed().handle((closed, failure) -> true), false)
                .join();
        evictions.stopWaiting();
        timers.forEach(timer -> timer.cancel(false));
        timers = List.of();
        if (evictions.backlog() > 0) {
            log.warn("Stopping with " + evictions.backlog() + " evictions that Redis has not confirmed. Unless this"
                    + " node starts again, others may serve those entries until their ttl ends.");
        }
        // Nobody is left to poll for those who still queue.
        budgets.values().forEach(FleetBudget::takeTurn);
    }

    private void tick() {
        availability.commands().tick();
        evictions.tick();
        heartbeat.tick();
        context.leases().tick();
        budgets.values().forEach(FleetBudget::tick);
    }

    /** A message that makes no sense is dropped. If it was an eviction, the gap in the numbers gives it away. */
    private void hear(String message) {
        try {
            String rest = message.substring(2);
            switch (message.charAt(0)) {
                case 'E' -> evictions.hear(InvalidationMessage.parse(message));
                case 'A' ->
                    evictions.hearConfirmation(
                            rest.substring(0, rest.indexOf(' ')), rest.substring(rest.indexOf(' ') + 1));
                case 'W' -> context.leases().wake(rest);
                case 'U' -> Optional.ofNullable(budgets.get(rest)).ifPresent(FleetBudget::takeTurn);
                default -> log.debug("Ignored a message of an unknown kind");
            }
        } catch (RuntimeException e) {
            log.debug("Ignored a malformed message", e);
        }
    }

    @Override
    public Store open(String cache, Policy policy, Type valueType, Counts counts) {
        ValueEncoder encoder = new ValueEncoder(settings.codecFor().apply(policy, valueType), settings);
        RedisStore store = new RedisStore(
                cache,
                policy,
                copies.open(cache, policy, valueType, counts),
                encoder,
                context,
                settings.maxValueBytes());
        evictions.add(cache, policy);
        heartbeat.add(store.keyCount());
        return store;
    }

    @Override
    public Budget budget(String upstream, Limits limits, long lease) {
        FleetBudget budget = budgets.computeIfAbsent(
                Setting.relaxed(upstream),
                name -> new FleetBudget(name, limits, lease, availability, context.layout(), time));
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
        boolean nearCacheLeases =
                context.nearCacheLeases().stream().allMatch(nearCacheLease -> nearCacheLease.isServable(now));
        return new Status(
                availability.state(),
                availability.node(),
                availability.nodes(),
                evictions.backlog(),
                availability.outages(),
                nearCacheLeases);
    }

    public int leases() {
        return context.leases().renewing();
    }
}
