package io.stampede.spring.jdbc;

import io.stampede.core.cache.CacheWrite;
import io.stampede.core.cache.Caches;
import io.stampede.core.cache.Writes;
import io.stampede.core.concurrent.Entropy;
import io.stampede.core.concurrent.Futures;
import io.stampede.core.concurrent.WaitStrategy;
import io.stampede.core.policy.Policy;
import io.stampede.core.policy.Setting;
import io.stampede.core.policy.SettingValue;
import io.stampede.core.store.Address;
import io.stampede.core.store.Backend;
import io.stampede.core.store.Change;
import io.stampede.core.store.Count;
import io.stampede.core.store.Counts;
import io.stampede.core.store.Entry;
import io.stampede.core.store.KeyState;
import io.stampede.core.store.Lifetime;
import io.stampede.core.store.Store;
import io.stampede.core.store.Store.Claim;
import io.stampede.core.store.Store.Ticket;
import io.stampede.objects.key.Groups;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import org.jspecify.annotations.Nullable;

/**
 * Tells which tables the fleet's caches depend on, so that a write of any other sends Redis nothing. Each table's group has
 * a <em>mark</em>, which is an ordinary entry in Redis with near copies. The mark says watched, unwatched or changing.
 *
 * <p>A write skips its eviction only if, after its commit, it sees "unwatched". A load is stored only if, at its end, it
 * sees "watched". A mark gets either value in three steps: it is set to "changing", which ends all near copies; the group is
 * evicted; and the value is written with a ticket. So an eviction lies between any skipped write and any stored load. A
 * mark that is missing allows neither, so Redis may lose it.
 *
 * <p>The class has no lock, and only {@link #schemaVersion} waits.
 */
final class WatchedTables {

    /** Stands for a missing mark. A negative mark is changing, and its number tells who is changing it. */
    static final long NOTHING = 0;

    private static final long WATCHED = 1;
    private static final long UNWATCHED = 2;

    private static final String CACHE = "stampede.tables";

    /** The key of a random number, which DDL removes. */
    private static final String SCHEMA = "schema";

    private static final Duration LIFE = Duration.ofDays(7);
    private static final Duration LONGEST_CHANGE = Duration.ofSeconds(5);
    private static final long RETRY = Duration.ofMillis(250).toNanos();
    private static final WaitStrategy NO_WAIT = WaitStrategy.resumingOn(Runnable::run);

    private static final Map<Setting, String> SETTINGS =
            Map.of(Setting.TTL, LIFE.toString(), Setting.MODE, "xfetch", Setting.REPLICA_LAG, "0s");

    private final Caches caches;
    private final Backend redis;
    private final Counts counts = new Counts();
    private final Store store;
    private final Map<String, CompletableFuture<?>> changing = new ConcurrentHashMap<>();

    /** The groups that loads have joined while their marks could not be read. */
    private final Set<String> unconfirmed = ConcurrentHashMap.newKeySet();

    WatchedTables(Caches caches, Backend redis) {
        this.caches = caches;
        this.redis = redis;
        Policy policy = Policy.of(CACHE, CACHE, setting -> SettingValue.of(CACHE, SETTINGS.get(setting)), true);
        store = redis.open(CACHE, policy, Long.class, counts);
    }

    /** Which of its groups a write that has committed must evict. If this node cannot tell, it finds out for the next write. */
    Collection<String> toEvict(Collection<String> groups) {
        List<String> due = new ArrayList<>(0);
        for (String group : groups) {
            long mark = held(group);
            if (mark == NOTHING && keepsCopies()) {
                read(group).thenAccept(entry -> {
                    if (markOf(entry) == NOTHING) {
                        change(group, UNWATCHED);
                    }
                });
            }
            if (mark != UNWATCHED) {
                due.add(group);
            }
        }
        return redis.isOnline() ? due : groups;
    }

    /** Whether a load that has joined the group, and has ended, may be stored. If not, the next load usually may. */
    CompletableFuture<Boolean> watch(String group) {
        CompletableFuture<Boolean> watched = held(group) == WATCHED || !redis.isOnline()
                ? CompletableFuture.completedFuture(true)
                : read(group).thenCompose(entry -> {
                    long mark = markOf(entry);
                    CompletableFuture<?> changed = mark == NOTHING || mark == UNWATCHED
                            ? change(group, WATCHED)
                            : changing.getOrDefault(group, Futures.DONE);
                    return changed.handle((ignored, failure) -> mark == WATCHED);
                });
        return watched.whenComplete((ignored, failure) -> {
            if (!redis.isOnline()) {
                watchLater(group);
            }
        });
    }

    /** A node goes on caching in an outage. If others have skipped writes meanwhile, changing the mark evicts for those. */
    private void watchLater(String group) {
        if (unconfirmed.add(group)) {
            caches.time().after(RETRY, () -> {
                unconfirmed.remove(group);
                watch(group).thenAccept(watched -> {
                    if (!watched) {
                        watchLater(group);
                    }
                });
            });
        }
    }

    private CompletableFuture<?> change(String group, long mark) {
        CompletableFuture<Boolean> own = new CompletableFuture<>();
        CompletableFuture<?> running = changing.putIfAbsent(group, own);
        if (running != null) {
            return running;
        }
        long ours = -Entropy.nextId();
        Futures.attempt(() -> put(group, ours, LONGEST_CHANGE).thenCompose(ignored -> read(group)))
                .thenCompose(seen -> markOf(seen) == ours ? evictAndWrite(group, seen, mark) : Futures.DONE)
                .whenComplete((ignored, failure) -> {
                    changing.remove(group);
                    own.complete(true);
                });
        return own;
    }

    /** If another node begins to change the mark meanwhile, that voids the ticket. */
    private CompletableFuture<Void> evictAndWrite(String group, @Nullable Entry seen, long mark) {
        Ticket ticket = Ticket.random(address(group));
        Claim claim = new Claim(ticket, seen, Store.Need.COLD, null, /* ready= */ true, 0);
        return store.admit(List.of(claim), NO_WAIT).thenCompose(answers -> {
            if (answers.get(0) != Store.Admission.Verdict.GRANTED) {
                return Futures.DONE;
            }
            Store.Write write = new Store.Write(ticket, store.prepare(mark), lifetime(LIFE));
            return caches.writes()
                    .apply(List.of(new CacheWrite(null, new Change.EvictGroup(group), null)))
                    .thenCompose(ignored -> store.write(List.of(write), NO_WAIT))
                    .thenAccept(stored -> {});
        });
    }

    /** A number that changes with DDL through any node, or {@link #NOTHING} while this node may not hear of that. */
    long schemaVersion() {
        long version = held(SCHEMA);
        if (version == NOTHING && keepsCopies()) {
            version = markOf(read(SCHEMA).join());
            if (version == NOTHING) {
                version = Entropy.nextId();
                put(SCHEMA, version, LIFE).join();
            }
        }
        return version;
    }

    CompletableFuture<?> schemaChanged() {
        return Writes.applyTo(redis, List.of(new Change.Evict(CACHE, SCHEMA)));
    }

    /** The near copy's mark. Counting the hit keeps the node from going idle, and the entry in a full Redis. */
    private long held(String key) {
        KeyState keyState = store.peek(key);
        long now = caches.time().now();
        long mark = keyState == null ? NOTHING : markOf(keyState.current(now), now);
        if (keyState != null && mark != NOTHING) {
            keyState.countHit(now);
            counts.add(Count.HIT);
        }
        return mark;
    }

    private long markOf(@Nullable Entry entry) {
        return markOf(entry, caches.time().now());
    }

    private static long markOf(@Nullable Entry entry, long now) {
        return entry != null && entry.isWithin(0, now) && entry.content() instanceof Long mark ? mark : NOTHING;
    }

    private CompletableFuture<@Nullable Entry> read(String key) {
        return store.read(List.of(address(key)), NO_WAIT)
                .thenApply(found -> found.get(0).entry());
    }

    private CompletableFuture<?> put(String key, long value, Duration life) {
        return Writes.applyTo(
                redis, List.of(new Change.Put(CACHE, store, address(key), store.prepare(value), lifetime(life), null)));
    }

    private static Address address(String key) {
        return new Address(key, List.of(Groups.cache(CACHE, null)));
    }

    private Lifetime lifetime(Duration life) {
        return new Lifetime(caches.time().now(), life.toNanos(), life.toNanos(), 0, 0);
    }

    private boolean keepsCopies() {
        Backend.Status status = redis.isOnline() ? redis.status() : null;
        return status != null && status.servesNearCopies();
    }
}
