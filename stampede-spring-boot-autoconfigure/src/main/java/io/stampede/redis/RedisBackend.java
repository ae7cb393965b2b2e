package io.stampede.redis;

import io.stampede.core.budget.AutomaticLimit;
import io.stampede.core.budget.Budget;
import io.stampede.core.concurrent.Entropy;
import io.stampede.core.concurrent.Time;
import io.stampede.core.local.LocalBackend;
import io.stampede.core.policy.Policy;
import io.stampede.core.policy.Setting;
import io.stampede.core.store.Backend;
import io.stampede.core.store.Change;
import io.stampede.core.store.Counts;
import io.stampede.core.store.Peers;
import io.stampede.core.store.Store;
import io.stampede.objects.key.Groups;
import io.stampede.redis.client.RedisDriver;
import io.stampede.redis.protocol.Command;
import io.stampede.redis.protocol.KeyLayout;
import io.stampede.redis.protocol.Script;
import io.stampede.redis.store.RedisStore;
import io.stampede.redis.store.ValueEncoder;
import java.lang.reflect.Type;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.DoubleSupplier;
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
    private static final DoubleSupplier RANDOM = Entropy::nextDouble;

    private final RedisSettings settings;
    private final Time time;
    private final FleetNode node;
    private final Map<LocalBackend, Backend> localBackends = new ConcurrentHashMap<>();
    private final AtomicBoolean warnedOfStop = new AtomicBoolean();

    /** The backend holds nothing, and may simply be dropped, until {@link #followLifecycle} has been called. */
    public RedisBackend(RedisConnectionFactory factory, RedisSettings settings, Lifecycle lifecycle, Time time) {
        this(new FleetNode(RedisDriver.of(factory, time, RANDOM), settings, lifecycle, time, RANDOM), settings, time);
    }

    RedisBackend(FleetNode node, RedisSettings settings, Time time) {
        this.node = node;
        this.settings = settings;
        this.time = time;
    }

    /** Has the life cycle start and stop this node. If the application runs, this includes {@link Lifecycle#start}. */
    public void followLifecycle() {
        node.followLifecycle();
    }

    void used() {
        node.used();
    }

    /** Makes a cache's hits count as use of this node. */
    void watch(Counts counts) {
        node.activity.watch(counts);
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
                cache, policy, node.nearCache.open(cache, policy, valueType, counts), encoder, node.context);
        watch(counts);
        node.evictions.add(cache, policy);
        node.heartbeat.add(store.keyCount());
        if (policy.nearCache()) {
            node.toucher.add(cache, store, counts);
        }
        return store;
    }

    /** The backend for caches that keep their entries in {@code local}, and share their evictions through this node. */
    public Backend relaying(LocalBackend local) {
        return localBackends.computeIfAbsent(local, unused -> new FleetLocalBackend(local, this, node));
    }

    @Override
    public void share(String name, Budget budget, long lease) {
        budget.isSharedBy(() -> status().nodes());
        if (budget.isDeclared()) {
            LedgerAllowance ledger = node.budgets.computeIfAbsent(
                    Setting.relaxed(name), upstream -> new LedgerAllowance(upstream, budget, lease, node.redis, time));
            ledger.shortenLease(lease);
            budget.use(ledger);
        }
        AutomaticLimit automatic = budget.automatic();
        if (automatic != null) {
            node.automaticLimits.add("u:" + Setting.relaxed(name), automatic);
        }
    }

    @Override
    public CompletableFuture<?> apply(List<Change> changes) {
        used();
        if (node.hasLeft() && !warnedOfStop.getAndSet(true)) {
            log.warn(
                    "An eviction came after this node had left Redis. Unless it starts again, others will not hear of it.");
        }
        return node.evictions.apply(changes);
    }

    @Override
    public boolean isRemote() {
        return true;
    }

    @Override
    public void confirmEvictionsAfter(Supplier<CompletableFuture<?>> pending) {
        node.evictions.confirmAfter(pending);
    }

    @Override
    public CompletableFuture<Boolean> holdsOldEntries(String cache, String scope, boolean cleared) {
        used();
        KeyLayout layout = node.redis.layout();
        if (!IntStream.range(0, layout.partitions())
                .allMatch(partition -> node.partitions.of(partition).isReachable())) {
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
                    node.redis.commands().call(command), (found, reply) -> reply.number() == 1 || found);
        }
        return anywhere;
    }

    @Override
    public void expectEvictions(String cache) {
        node.evictedCaches.expect(cache, false);
    }

    @Override
    public void expectTagEvictions(String cache) {
        node.evictedCaches.expect(cache, true);
    }

    @Override
    public boolean isOnline() {
        return node.partitions.isOnline();
    }

    @Override
    public Status status() {
        long now = time.now();
        boolean servesNearCopies = node.isIdle()
                ? node.evictions.keepsCopies() && node.subscriber.isListening()
                : node.context.feeds().stream().allMatch(feed -> feed.servesCopies(now));
        return new Status(
                node.partitions.reportedState(),
                node.redis.node(),
                node.partitions.nodes(),
                node.partitions.backlog(),
                node.partitions.outages(),
                servesNearCopies);
    }

    public Peers peers() {
        return node.surveys;
    }

    /** Sets what makes this node's answers to the questions of its {@link #peers}. An empty answer means that it has none. */
    public void answerWith(UnaryOperator<byte[]> responder) {
        node.surveys.answerWith(responder);
    }

    /** How many leases on loads this node is renewing. It is 0 when no load is running or waiting for a permit. */
    public int leases() {
        return node.context.leases().renewing();
    }
}
