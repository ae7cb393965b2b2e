package io.stampede.redis;

import io.stampede.core.budget.AutomaticLimit;
import io.stampede.core.budget.Budget;
import io.stampede.core.concurrent.Time;
import io.stampede.core.local.LocalBackend;
import io.stampede.core.policy.Policy;
import io.stampede.core.policy.Setting;
import io.stampede.core.policy.SetupException;
import io.stampede.core.store.Backend;
import io.stampede.core.store.Change;
import io.stampede.core.store.Counts;
import io.stampede.core.store.Peers;
import io.stampede.core.store.Store;
import io.stampede.objects.key.Groups;
import io.stampede.redis.client.Command;
import io.stampede.redis.client.KeyLayout;
import io.stampede.redis.client.Script;
import io.stampede.redis.store.RedisStore;
import io.stampede.redis.store.ValueEncoder;
import java.lang.reflect.Type;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.Supplier;
import java.util.function.UnaryOperator;
import java.util.stream.IntStream;
import org.apache.commons.logging.Log;
import org.apache.commons.logging.LogFactory;
import org.jspecify.annotations.Nullable;
import org.springframework.data.redis.connection.RedisConnectionFactory;

/** One node of a fleet, as the engine sees it. It opens the stores and budgets that are in Redis, and sends evictions. */
public final class RedisBackend implements Backend {

    private static final Log log = LogFactory.getLog(RedisBackend.class);

    private final RedisSettings settings;
    private final Time time;
    private final Membership membership;
    private final NodeParts parts;
    private final Map<LocalBackend, Backend> localBackends = new ConcurrentHashMap<>();
    private final AtomicBoolean warnedOfStop = new AtomicBoolean();

    public RedisBackend(RedisConnectionFactory factory, RedisSettings settings, Time time) {
        this.settings = settings;
        this.time = time;
        membership = new Membership(factory, settings, time);
        parts = membership.parts();
    }

    /**
     * Joins the fleet. It waits a few seconds at most to learn whether Redis is there.
     *
     * @throws SetupException if Redis can never serve this node, or if running nodes divide the keys differently
     */
    public void start() {
        membership.start();
    }

    /** Whether {@link #start} has ever succeeded. */
    public boolean hasStarted() {
        return membership.hasStarted();
    }

    /** Lets a call that comes before {@link #start} start the node, as from a bean that is being created. */
    public void startOnUse() {
        membership.startOnUse();
    }

    /** Gives up this node's leases and permits, then disconnects. Calls go on working, offline. */
    public void stop() {
        membership.stop();
    }

    void used() {
        membership.used();
    }

    /** Makes a cache's hits count as use of this node. */
    void watch(Counts counts) {
        parts.activity.watch(counts);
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
        RedisStore store = new RedisStore(
                cache, policy, parts.nearCache.open(cache, policy, valueType, counts), encoder, parts.context);
        watch(counts);
        parts.evictions.add(cache, policy);
        parts.heartbeat.add(store.keyCount());
        if (policy.nearCache()) {
            parts.toucher.add(cache, store, counts);
        }
        return store;
    }

    /** The backend for caches that keep their entries in {@code local}, and share their evictions through this node. */
    public Backend relaying(LocalBackend local) {
        return localBackends.computeIfAbsent(
                local,
                unused -> new FleetLocalBackend(
                        local, this, parts.localLeases, parts.evictions::addLocal, parts.outageTtl));
    }

    @Override
    public void share(String name, Budget budget, long lease) {
        budget.isSharedBy(() -> status().nodes());
        if (budget.isDeclared()) {
            LedgerAllowance ledger = parts.budgets.computeIfAbsent(
                    Setting.relaxed(name), upstream -> new LedgerAllowance(upstream, budget, lease, parts.redis, time));
            ledger.shortenLease(lease);
            budget.use(ledger);
        }
        AutomaticLimit automatic = budget.automatic();
        if (automatic != null) {
            parts.automaticLimits.add("u:" + Setting.relaxed(name), automatic);
        }
    }

    @Override
    public CompletableFuture<?> apply(List<Change> changes) {
        return apply(changes, () -> {});
    }

    @Override
    public CompletableFuture<?> apply(List<Change> changes, Runnable appliedHere) {
        used();
        if (membership.hasLeft() && !warnedOfStop.getAndSet(true)) {
            log.warn(
                    "An eviction came after this node had left Redis. Unless it starts again, others will not hear of it.");
        }
        return parts.evictions.apply(changes, appliedHere);
    }

    @Override
    public void holdLoads(List<Change> changes, CompletableFuture<?> until) {
        parts.nearCache.holdLoads(changes, until);
    }

    @Override
    public void confirmEvictionsAfter(Supplier<CompletableFuture<?>> pending) {
        parts.evictions.confirmAfter(pending);
    }

    @Override
    public CompletableFuture<Boolean> holdsOldEntries(String cache, String scope, boolean cleared) {
        used();
        KeyLayout layout = parts.redis.layout();
        if (!IntStream.range(0, layout.partitions())
                .allMatch(partition -> parts.availability.of(partition).isReachable())) {
            return CompletableFuture.failedFuture(new IllegalStateException("Redis is out"));
        }
        String generation = "g:" + Groups.cache(cache, null);
        String limit = "a:c:" + KeyLayout.name(cache);
        CompletableFuture<Boolean> anywhere = CompletableFuture.completedFuture(false);
        // A partition has the generation only if it has held one of the cache's entries.
        for (int partition = 0; partition < layout.partitions(); partition++) {
            Command command = new Command(Script.CLEARED, partition)
                    .key(layout.cleared(partition, cache))
                    .touching(generation)
                    .touching(limit)
                    .with(generation, limit, scope, cleared);
            anywhere = anywhere.thenCombine(
                    parts.redis.commands().call(command), (found, reply) -> reply.number() == 1 || found);
        }
        return anywhere;
    }

    @Override
    public void expectEvictions(String cache) {
        parts.evictedCaches.expect(cache, false);
    }

    @Override
    public void expectTagEvictions(String cache) {
        parts.evictedCaches.expect(cache, true);
    }

    @Override
    public Status status() {
        long now = time.now();
        boolean servesNearCopies = membership.isIdle()
                ? parts.evictions.keepsCopies() && parts.subscriber.isListening()
                : parts.context.nearCacheLeases().stream().allMatch(nearCacheLease -> nearCacheLease.isServable(now));
        return new Status(
                parts.availability.reportedState(),
                parts.redis.node(),
                parts.availability.nodes(),
                parts.evictions.backlog(),
                parts.availability.outages(),
                servesNearCopies);
    }

    public Peers peers() {
        return parts.surveys;
    }

    /** Sets what makes this node's answers to the questions of its {@link #peers}. An empty answer means that it has none. */
    public void answerWith(UnaryOperator<byte[]> responder) {
        parts.surveys.answerWith(responder);
    }

    /** How many leases on loads this node is renewing. It is 0 when no load is running or waiting for a permit. */
    public int leases() {
        return parts.context.leases().renewing();
    }
}
