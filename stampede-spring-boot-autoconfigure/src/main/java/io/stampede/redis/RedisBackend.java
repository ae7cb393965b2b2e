package io.stampede.redis;

import io.stampede.budget.AutomaticBudget;
import io.stampede.budget.Budget;
import io.stampede.concurrent.Entropy;
import io.stampede.concurrent.Futures;
import io.stampede.concurrent.Time;
import io.stampede.local.LocalBackend;
import io.stampede.policy.Limits;
import io.stampede.policy.Policy;
import io.stampede.policy.Setting;
import io.stampede.policy.SetupException;
import io.stampede.redis.client.CommandExecutor;
import io.stampede.redis.client.KeyLayout;
import io.stampede.redis.client.RedisAvailability;
import io.stampede.redis.client.RedisContext;
import io.stampede.redis.client.RedisDriver;
import io.stampede.redis.client.Subscriber;
import io.stampede.redis.client.Tokens;
import io.stampede.redis.invalidation.EvictedCaches;
import io.stampede.redis.invalidation.Evictions;
import io.stampede.redis.invalidation.InvalidationMessage;
import io.stampede.redis.invalidation.LocalLeases;
import io.stampede.redis.invalidation.NearCacheLease;
import io.stampede.redis.invalidation.OutageTtl;
import io.stampede.redis.invalidation.Recoveries;
import io.stampede.redis.store.Leases;
import io.stampede.redis.store.OfflineRules;
import io.stampede.redis.store.RedisStore;
import io.stampede.redis.store.StoreContext;
import io.stampede.redis.store.ValueEncoder;
import io.stampede.store.Backend;
import io.stampede.store.Change;
import io.stampede.store.Counts;
import io.stampede.store.Peers;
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
import java.util.function.DoubleSupplier;
import java.util.function.UnaryOperator;
import java.util.stream.IntStream;
import org.apache.commons.logging.Log;
import org.apache.commons.logging.LogFactory;
import org.jspecify.annotations.Nullable;
import org.springframework.data.redis.connection.RedisConnectionFactory;

/**
 * One node of a fleet. It puts the Redis parts together, drives them from one timer, and passes each message from Redis
 * to the part that it is for.
 */
public final class RedisBackend implements Backend {

    private static final Log log = LogFactory.getLog(RedisBackend.class);

    private final RedisSettings settings;
    private final Time time;
    private final RedisDriver driver;
    private final LocalBackend nearCache;
    private final RedisContext redis;
    private final StoreContext context;
    private final RedisAvailability availability;
    private final Evictions evictions;
    private final LocalLeases localLeases;
    private final Subscriber subscriber;
    private final Heartbeat heartbeat;
    private final PartitionCheck partitionCheck;
    private final FleetLimits automaticLimits;
    private final EvictedCaches evictedCaches = new EvictedCaches();
    private final OutageTtl outageTtl;
    private final Activity activity;
    private final ServerCheck check;
    private final Surveys surveys;
    private final Map<String, FleetBudget> budgets = new ConcurrentHashMap<>();

    private final Map<LocalBackend, Backend> localBackends = new ConcurrentHashMap<>();

    private final Lifecycle lifecycle = new Lifecycle(this::joinFleet, this::leaveFleet);
    private final AtomicBoolean warnedOfStop = new AtomicBoolean();

    /** It is drawn at each start, because all processes that are restored from a checkpoint share what came before. */
    private volatile String node = "";

    private volatile boolean startsOnUse;
    private volatile boolean hasStarted;
    private volatile Optional<SetupException> refusal = Optional.empty();

    /** Only a start or a stop touches these, and {@link #lifecycle} runs one at a time. */
    private List<Future<?>> timers = List.of();

    public RedisBackend(RedisConnectionFactory factory, RedisSettings settings, Time time) {
        this.settings = settings;
        this.time = time;
        DoubleSupplier random = Entropy::nextDouble;
        driver = RedisDriver.of(factory, time, random);
        KeyLayout layout = new KeyLayout(settings.keyPrefix(), driver.isCluster());
        nearCache = new LocalBackend(time, settings.copier(), settings.nearCacheBytes());
        availability = new RedisAvailability(layout.partitions(), time);
        redis = new RedisContext(
                () -> node,
                this::used,
                layout,
                new CommandExecutor(driver, layout, settings.timeout(), availability, time, random),
                availability);
        List<NearCacheLease> nearCacheLeases = IntStream.range(0, layout.partitions())
                .mapToObj(partition -> new NearCacheLease(partition, nearCache::apply))
                .toList();
        partitionCheck = new PartitionCheck(redis, time);
        Leases leases = new Leases(redis, time);
        outageTtl = new OutageTtl(settings.outageTtl(), evictedCaches, layout.partitions());
        OfflineRules offlineRules =
                new OfflineRules(outageTtl, settings.timeout().toNanos() * 3 / 2);
        context = new StoreContext(redis, leases, nearCacheLeases, offlineRules, time);
        subscriber = new Subscriber(
                driver,
                redis.commands(),
                () -> List.of(layout.events(), layout.inbox(node)),
                this::onMessage,
                time,
                random);
        // A renewal is overdue once the next heartbeat has had its turn, and the time to be answered.
        long ticksToRenew = settings.timeout()
                .plusNanos(Heartbeat.INTERVAL)
                .dividedBy(redis.commands().tickLength());
        localLeases = new LocalLeases(layout.partitions(), availability, ticksToRenew, time);
        evictions = new Evictions(
                redis, nearCacheLeases, nearCache, localLeases, subscriber, leases::onEvicted, evictedCaches, time);
        Recoveries recoveries = new Recoveries(redis, evictions, nearCacheLeases, evictedCaches, outageTtl, time);
        automaticLimits = new FleetLimits(availability.of(0));
        heartbeat = new Heartbeat(
                redis, nearCacheLeases, localLeases, subscriber, evictions, recoveries, automaticLimits, time);
        activity = new Activity(time, () -> heartbeat.tick(false));
        check = new ServerCheck(driver, layout, time);
        surveys = new Surveys(redis, time);
    }

    /**
     * Joins the fleet. It waits a few seconds at most to learn whether Redis is there.
     *
     * @throws SetupException if Redis can never serve this node, or if running nodes divide the keys differently
     */
    public void start() {
        lifecycle.start();
        startsOnUse = false;
        refusal.or(partitionCheck::atStart).ifPresent(problem -> {
            stop();
            throw problem;
        });
        hasStarted = true;
    }

    /** Whether {@link #start} has ever succeeded. */
    public boolean hasStarted() {
        return hasStarted;
    }

    /** Lets a call that comes before {@link #start} start the node, as from a bean that is being created. */
    public void startOnUse() {
        startsOnUse = true;
    }

    void used() {
        if (startsOnUse) {
            lifecycle.startUnlessStopped();
        }
        activity.used();
    }

    /** Makes a cache's hits count as use of this node. */
    void watch(Counts counts) {
        activity.watch(counts);
    }

    /** Gives up this node's leases and permits, then disconnects. Calls go on working, offline. */
    public void stop() {
        lifecycle.stop();
    }

    private CompletableFuture<?> joinFleet() {
        Entropy.renew();
        node = Tokens.random();
        activity.used();
        localLeases.start();
        CompletableFuture<?> firstHeartbeat = heartbeat.start();
        timers = List.of(
                time.every(redis.commands().tickLength().toNanos(), this::tick),
                time.every(Duration.ofSeconds(1).toNanos(), nearCache::sweep),
                time.every(Duration.ofSeconds(1).toNanos(), activity::lookForHits));
        return CompletableFuture.allOf(firstHeartbeat, check.run().thenAccept(found -> refusal = found));
    }

    /** The timers run until the end, because they are what makes the last commands time out. */
    private void leaveFleet() {
        localLeases.stop();
        List<CompletableFuture<?>> lastCommands =
                new ArrayList<>(List.of(heartbeat.stop(), context.leases().endAll()));
        budgets.values().forEach(budget -> lastCommands.add(budget.leave()));
        // Wait for a subscription that is still connecting, because a client that is shut down meanwhile logs errors.
        lastCommands.add(time.within(settings.timeout().toNanos(), subscriber.settled(), false));
        availability.stop();
        Futures.all(lastCommands).exceptionally(failure -> null).join();
        subscriber.stop();
        redis.commands().disconnect();
        time.within(settings.timeout().toNanos(), driver.closed().handle((closed, failure) -> true), false)
                .join();
        evictions.stopWaiting();
        timers.forEach(timer -> timer.cancel(false));
        if (evictions.backlog() > 0) {
            log.warn("Stopping with " + evictions.backlog() + " evictions that Redis has not confirmed. Unless this"
                    + " node starts again, the others will clear the caches that it evicts. If Redis was out for this"
                    + " node alone, they may serve those entries until their ttl ends.");
        }
        // The timer no longer takes turns for callers who queue for a permit, so give them their offline share now.
        budgets.values().forEach(FleetBudget::takeTurn);
    }

    private void tick() {
        redis.commands().tick();
        evictions.tick();
        if (leases() > 0) {
            activity.used();
        }
        boolean idle = isIdle();
        heartbeat.tick(idle);
        partitionCheck.tick(this::stop);
        // An idle node lets its leases lapse on purpose, which is no reason to empty its LOCAL caches.
        if (!idle) {
            localLeases.tick();
        }
        context.leases().tick();
        budgets.values().forEach(budget -> budget.tick(idle));
    }

    private boolean isIdle() {
        return activity.isIdle() && availability.isOnline();
    }

    /**
     * Passes on a message by its first letter: an Eviction, an Acknowledgement of one, a Wake-up for a lease's waiters,
     * a free permit of an Upstream, a Question, or a new primary's request for a Heartbeat. A malformed message is dropped. If it was an eviction, the near-cache
     * lease notices the gap in the numbers.
     */
    private void onMessage(String message) {
        try {
            String rest = message.substring(2);
            switch (message.charAt(0)) {
                case 'E' -> evictions.onMessage(InvalidationMessage.parse(message));
                case 'A' ->
                    evictions.onAck(rest.substring(0, rest.indexOf(' ')), rest.substring(rest.indexOf(' ') + 1));
                case 'W' -> context.leases().wake(rest);
                case 'U' -> Optional.ofNullable(budgets.get(rest)).ifPresent(FleetBudget::takeTurn);
                case 'Q' -> surveys.onQuestion(rest);
                case 'H' -> availability.hurryHeartbeat();
                default -> log.debug("Ignored a message of an unknown kind");
            }
        } catch (RuntimeException e) {
            log.debug("Ignored a malformed message", e);
        }
    }

    @Override
    public Store open(String cache, Policy policy, Type valueType, Counts counts) {
        return openStore(null, cache, policy, valueType, counts);
    }

    @Override
    public Store openFor(String owner, String cache, Policy policy, Type valueType, Counts counts) {
        return openStore(owner, cache, policy, valueType, counts);
    }

    private Store openStore(@Nullable String owner, String cache, Policy policy, Type valueType, Counts counts) {
        ValueEncoder encoder = new ValueEncoder(
                settings.codecFor().apply(policy, valueType),
                owner,
                policy.copy() ? settings.copier()::snapshot : settings.copier()::share,
                settings.maxValueBytes());
        RedisStore store =
                new RedisStore(cache, policy, nearCache.open(cache, policy, valueType, counts), encoder, context);
        watch(counts);
        evictions.add(cache, policy);
        heartbeat.add(store.keyCount());
        return store;
    }

    /** The backend for caches that keep their entries in {@code local}, and share their evictions through this node. */
    public Backend relaying(LocalBackend local) {
        return localBackends.computeIfAbsent(
                local, unused -> new FleetLocalBackend(local, this, localLeases, evictions::addLocal, outageTtl, time));
    }

    @Override
    public Budget budget(String upstream, Limits limits, long lease) {
        FleetBudget budget = budgets.computeIfAbsent(
                Setting.relaxed(upstream), name -> new FleetBudget(name, limits, lease, redis, time));
        budget.shortenLease(lease);
        return budget;
    }

    @Override
    public void share(String name, boolean declared, AutomaticBudget budget) {
        automaticLimits.add(declared ? "u:" + Setting.relaxed(name) : "c:" + KeyLayout.name(name), budget);
    }

    @Override
    public CompletableFuture<?> apply(List<Change> changes) {
        used();
        if (lifecycle.isStopped() && !node.isEmpty() && !warnedOfStop.getAndSet(true)) {
            log.warn(
                    "An eviction came after this node had left Redis. Unless it starts again, others will not hear of it.");
        }
        return evictions.apply(changes);
    }

    @Override
    public void expectEvictions(String cache) {
        evictedCaches.expect(cache, false);
    }

    @Override
    public void expectTagEvictions(String cache) {
        evictedCaches.expect(cache, true);
    }

    @Override
    public Status status() {
        long now = time.now();
        boolean servesNearCopies = isIdle()
                ? evictions.keepsCopies() && subscriber.isListening()
                : context.nearCacheLeases().stream().allMatch(nearCacheLease -> nearCacheLease.isServable(now));
        return new Status(
                availability.reportedState(),
                redis.node(),
                availability.nodes(),
                evictions.backlog(),
                availability.outages(),
                servesNearCopies);
    }

    public Peers peers() {
        return surveys;
    }

    /** Sets what makes this node's answers to the questions of its {@link #peers}. An empty answer means that it has none. */
    public void answerWith(UnaryOperator<byte[]> responder) {
        surveys.answerWith(responder);
    }

    /** How many leases on loads this node is renewing. It is 0 when no load is running or waiting for a permit. */
    public int leases() {
        return context.leases().renewing();
    }
}
