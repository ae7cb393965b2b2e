package io.stampede.redis;

import io.stampede.core.concurrent.Entropy;
import io.stampede.core.concurrent.Futures;
import io.stampede.core.concurrent.Time;
import io.stampede.core.local.LocalBackend;
import io.stampede.core.policy.SetupException;
import io.stampede.core.store.Change;
import io.stampede.objects.key.KeyGroups;
import io.stampede.redis.client.CommandExecutor;
import io.stampede.redis.client.RedisContext;
import io.stampede.redis.client.RedisDriver;
import io.stampede.redis.client.Subscriber;
import io.stampede.redis.eviction.EvictedCaches;
import io.stampede.redis.eviction.EvictionApplier;
import io.stampede.redis.eviction.EvictionFeed;
import io.stampede.redis.eviction.Evictions;
import io.stampede.redis.eviction.LocalLeases;
import io.stampede.redis.eviction.OutageTtl;
import io.stampede.redis.eviction.Recovery;
import io.stampede.redis.partition.Partition;
import io.stampede.redis.partition.Partitions;
import io.stampede.redis.protocol.InvalidationMessage;
import io.stampede.redis.protocol.KeyLayout;
import io.stampede.redis.protocol.Tokens;
import io.stampede.redis.store.Leases;
import io.stampede.redis.store.StoreContext;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.Future;
import java.util.function.DoubleSupplier;
import java.util.function.Function;
import java.util.stream.IntStream;
import org.apache.commons.logging.Log;
import org.apache.commons.logging.LogFactory;

/**
 * This process as one node of a fleet. It puts the node's parts together, joins and leaves the fleet when its {@link
 * Lifecycle} says so, and in between drives the parts from one timer and passes them Redis's messages. That timer runs
 * every deadline and heartbeat, so no task of it may block. The class has no lock.
 */
final class FleetNode implements Lifecycle.Joinable {

    private static final Log log = LogFactory.getLog(FleetNode.class);

    final LocalBackend nearCache;
    final RedisContext redis;
    final StoreContext context;
    final Partitions partitions;
    final Evictions evictions;
    final LocalLeases localLeases;
    final Subscriber subscriber;
    final Heartbeat heartbeat;
    final FleetLimits automaticLimits;
    final EvictedCaches evictedCaches = new EvictedCaches();
    final OutageTtl outageTtl;
    final Activity activity;
    final EntryToucher toucher;
    final Surveys surveys;

    /** By the relaxed name of their upstream. */
    final Map<String, LedgerAllowance> budgets = new ConcurrentHashMap<>();

    private final LocalBackend local;
    private final Function<List<Change>, CompletableFuture<?>> relay = this::relay;
    private final RedisDriver driver;
    private final PartitionCheck partitionCheck;
    private final ServerCheck serverCheck;
    private final Lifecycle lifecycle;
    private final Duration timeout;
    private final Time time;

    /** It is drawn at each start, because all processes that are restored from a checkpoint share what came before. */
    private volatile String name = "";

    private volatile Optional<SetupException> refusal = Optional.empty();

    /** Only a join or a leave touches these, and {@link #lifecycle} runs one at a time. */
    private List<Future<?>> timers = List.of();

    FleetNode(RedisDriver driver, RedisSettings settings, Lifecycle lifecycle, Time time, DoubleSupplier random) {
        this.driver = driver;
        this.lifecycle = lifecycle;
        this.time = time;
        timeout = settings.timeout();
        KeyLayout layout = new KeyLayout(settings.keyPrefix(), driver.isCluster());
        local = settings.local();
        nearCache = local.newPeer(settings.nearCacheBytes());
        partitions = new Partitions(layout.partitions(), evictedCaches::clearTagged, time);
        redis = new RedisContext(
                () -> name,
                this::used,
                layout,
                new CommandExecutor(driver, layout, settings.timeout(), partitions, time, random),
                partitions);
        partitionCheck = new PartitionCheck(redis, time);
        Leases leases = new Leases(redis, time);
        outageTtl = new OutageTtl(settings.outageTtl(), evictedCaches, partitions);
        subscriber = new Subscriber(
                driver,
                redis.commands(),
                () -> List.of(layout.events(), layout.inbox(name)),
                this::onMessage,
                time,
                random);
        // A renewal is overdue once the next heartbeat has had its turn, and the time to be answered.
        long ticksToRenew = settings.timeout()
                .plusNanos(Heartbeat.INTERVAL)
                .dividedBy(redis.commands().tickLength());
        localLeases = new LocalLeases(partitions, ticksToRenew, time);
        EvictionApplier applier =
                new EvictionApplier(redis.name(), nearCache, localLeases, evictedCaches, leases::onEvicted);
        List<EvictionFeed> feeds = IntStream.range(0, layout.partitions())
                .mapToObj(partition -> new EvictionFeed(
                        partition,
                        settings.outageTtl(),
                        applier,
                        localLeases,
                        subscriber::isListening,
                        partitions::hurryHeartbeat,
                        time))
                .toList();
        context = new StoreContext(redis, leases, feeds, outageTtl, this::follow, timeout.toNanos() * 3 / 2, time);
        evictions = new Evictions(redis, feeds, applier, subscriber, time);
        Recovery.AbsenceLog absences = new Recovery.AbsenceLog();
        automaticLimits = new FleetLimits(partitions.of(0));
        List<PartitionHeartbeat> heartbeats = new ArrayList<>();
        for (Partition partition : partitions.all()) {
            EvictionFeed feed = feeds.get(partition.number());
            Recovery recovery = new Recovery(evictedCaches, partition, evictions, absences, outageTtl, time);
            heartbeats.add(new PartitionHeartbeat(
                    partition, redis, feed, recovery, subscriber, evictions, automaticLimits, time));
        }
        heartbeat = new Heartbeat(redis, heartbeats, subscriber, evictions, time);
        activity = new Activity(time, () -> heartbeat.tick(false));
        toucher = new EntryToucher(redis, time);
        serverCheck = new ServerCheck(driver, layout, time);
        surveys = new Surveys(redis, time);
    }

    @Override
    public CompletableFuture<?> join() {
        Entropy.renew();
        name = Tokens.random();
        log.info("The name of this node in its fleet is " + name + ".");
        activity.used();
        localLeases.start();
        CompletableFuture<Boolean> goesOn = new CompletableFuture<>();
        partitions.warnOnlyIf(goesOn);
        CompletableFuture<?> firstHeartbeat = heartbeat.start();
        timers = List.of(
                time.every(redis.commands().tickLength().toNanos(), this::tick),
                time.every(Duration.ofSeconds(1).toNanos(), nearCache::sweep),
                time.every(EntryToucher.TICK.toNanos(), toucher::tick),
                time.every(Duration.ofSeconds(1).toNanos(), activity::lookForHits));
        return CompletableFuture.allOf(firstHeartbeat, serverCheck.run().thenAccept(found -> {
            refusal = found;
            goesOn.complete(found.isEmpty());
        }));
    }

    @Override
    public Optional<SetupException> check() {
        return refusal.or(partitionCheck::atStart);
    }

    /** The timers run until the end, because they are what makes the last commands time out. */
    @Override
    public void leave() {
        localLeases.stop();
        List<CompletableFuture<?>> lastCommands =
                new ArrayList<>(List.of(heartbeat.stop(), context.leases().endAll()));
        budgets.values().forEach(budget -> lastCommands.add(budget.leave()));
        // Wait for a subscription that is still connecting, because a client that is shut down meanwhile logs errors.
        lastCommands.add(time.within(timeout.toNanos(), subscriber.attemptEnded(), false));
        partitions.stop();
        Futures.all(lastCommands).exceptionally(failure -> null).join();
        subscriber.stop();
        redis.commands().disconnect();
        time.within(timeout.toNanos(), driver.closed().handle((closed, failure) -> true), false)
                .join();
        evictions.stopWaiting();
        timers.forEach(timer -> timer.cancel(false));
        if (partitions.backlog() > 0) {
            log.warn("Stopping with " + partitions.backlog()
                    + " evictions that Redis has not confirmed. The other nodes will find this one missing, and load the caches"
                    + " that it evicts again. If it never reached Redis, or has been cut off alone for over five minutes,"
                    + " they may serve those entries until their ttl ends.");
        }
        // The timer no longer takes turns for callers who queue for a permit, so give them their offline share now.
        budgets.values().forEach(LedgerAllowance::takeTurn);
    }

    private void tick() {
        driver.tick();
        redis.commands().tick();
        evictions.tick();
        if (context.leases().renewing() > 0) {
            activity.used();
        }
        boolean idle = isIdle();
        heartbeat.tick(idle);
        partitionCheck.tick(lifecycle::failedCheck);
        // An idle node lets its leases lapse on purpose, which is no reason to empty its LOCAL caches.
        if (!idle) {
            localLeases.tick();
        }
        context.leases().tick();
        budgets.values().forEach(budget -> budget.tick(idle));
    }

    /**
     * Notes that a cache of the fleet has entries that depend on these subjects, and returns whether anything evicts one. If
     * one is a cache of this process alone, its evictions must reach the fleet from now on.
     */
    boolean follow(String cache, Set<String> subjects) {
        for (String subject : subjects) {
            String inner = KeyGroups.cacheOf(subject);
            if (inner != null) {
                local.relayEvictions(inner, relay);
            }
        }
        return evictedCaches.inherit(cache, subjects);
    }

    private CompletableFuture<?> relay(List<Change> removals) {
        used();
        return evictions.apply(removals);
    }

    boolean isIdle() {
        return activity.isIdle() && partitions.isOnline();
    }

    void followLifecycle() {
        lifecycle.manage(this);
    }

    /** Reports a call that needs more than a hit. */
    void used() {
        lifecycle.used();
        activity.used();
    }

    /** Whether the node was in the fleet, and is no longer. */
    boolean hasLeft() {
        return lifecycle.isStopped() && !name.isEmpty();
    }

    /**
     * Passes on a message by its first letter: an Eviction, an Acknowledgement of one, a Wake-up for a lease's waiters,
     * a free permit of an Upstream, a Question, or a new primary's request for a Heartbeat. A malformed message is dropped.
     * If it was an eviction, its partition's feed notices the gap in the numbers.
     */
    private void onMessage(String message) {
        try {
            String rest = message.substring(2);
            switch (message.charAt(0)) {
                case 'E' -> evictions.onMessage(InvalidationMessage.parse(message));
                case 'A' ->
                    evictions.onAck(rest.substring(0, rest.indexOf(' ')), rest.substring(rest.indexOf(' ') + 1));
                case 'W' -> context.leases().wake(rest);
                case 'U' -> Optional.ofNullable(budgets.get(rest)).ifPresent(LedgerAllowance::takeTurn);
                case 'Q' -> surveys.onQuestion(rest);
                case 'H' -> partitions.hurryHeartbeat();
                default -> log.debug("Ignored a message of an unknown kind");
            }
        } catch (RuntimeException e) {
            log.debug("Ignored a malformed message", e);
        }
    }
}
