package io.stampede.core.cache;

import io.stampede.Expiring;
import io.stampede.core.concurrent.Time;
import io.stampede.core.concurrent.WaitStrategy;
import io.stampede.core.policy.Policy;
import io.stampede.core.policy.Timing;
import io.stampede.core.store.Address;
import io.stampede.core.store.Change;
import io.stampede.core.store.Count;
import io.stampede.core.store.Entry;
import io.stampede.core.store.KeyState;
import io.stampede.core.store.Lifetime;
import io.stampede.core.store.Store;
import io.stampede.objects.copy.CopyOnRead;
import java.lang.reflect.Type;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.LongAdder;
import java.util.function.DoubleSupplier;
import java.util.function.Function;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * One cache's entries of one value type. A call tries {@link #hit}, and if that returns null it goes through the read
 * path, which begins at {@code CacheRead}.
 */
public final class TypedCache {

    /** Most hits need no random number, so one is made only when the entry is old enough to be refreshed. */
    private static final double NO_RANDOM_YET = 0;

    private final NamedCache cache;
    private final Type valueType;
    private final @Nullable String owner;
    private final Store store;
    private final UnfinishedLoads loads;
    private final Timing timing;
    private final Time time;
    private final DoubleSupplier randomSource;
    private final LongAdder hits;
    private volatile boolean mayHoldAbsences;
    private volatile Predicate<Object> keptWarm = key -> false;

    /** The {@code expires} expressions of the methods that read these entries, by their text. */
    private final Map<String, Function<Object, @Nullable Duration>> expiries = new ConcurrentHashMap<>(1);

    TypedCache(NamedCache cache, Type valueType, @Nullable String owner, Store store) {
        this.cache = cache;
        this.valueType = valueType;
        this.owner = owner;
        this.store = store;
        timing = cache.timing();
        time = cache.context().time();
        randomSource = cache.context().random();
        hits = cache.counts().adder(Count.HIT);
        loads = cache.context().loads().apply(this);
    }

    /** The entry to serve, if this process holds a fresh one that this call need not refresh. It takes no lock. */
    public @Nullable Entry hit(Object key) {
        return hit(key, null);
    }

    /** Like {@link #hit(Object)}, but null if the caller's transaction may be unable to use the entry. */
    public @Nullable Entry hit(Object key, @Nullable Transaction transaction) {
        KeyState keyState = store.peek(key);
        Entry entry = keyState == null
                ? null
                : serve(key, keyState, time.now(), NO_RANDOM_YET, transaction, loads.isCalledFromLoad());
        if (entry != null) {
            hits.increment();
        }
        return entry;
    }

    /**
     * Like {@link #hit(Object, Transaction)}, for each key that is not null. All keys use one time and one {@link
     * #random()}, so that keys which were loaded together are refreshed together.
     */
    public @Nullable Entry[] hits(@Nullable Object[] keys, @Nullable Transaction transaction) {
        @Nullable Entry[] entries = new Entry[keys.length];
        long now = time.now();
        double random = keys.length == 1 ? NO_RANDOM_YET : random();
        boolean nested = loads.isCalledFromLoad();
        int found = 0;
        for (int i = 0; i < keys.length; i++) {
            Object key = keys[i];
            KeyState keyState = key == null ? null : store.peek(key);
            if (key != null && keyState != null) {
                entries[i] = serve(key, keyState, now, random, transaction, nested);
                found += entries[i] == null ? 0 : 1;
            }
        }
        hits.add(found);
        return entries;
    }

    /** @param nested whether this thread is inside a load */
    private @Nullable Entry serve(
            Object key, KeyState keyState, long now, double random, @Nullable Transaction transaction, boolean nested) {
        Entry entry = keyState.current(now);
        if (entry == null
                || (nested && loads.isCalledFromLoadOf(key))
                || (transaction != null && !canUse(transaction, entry))
                || needsLoad(key, keyState, entry, now, random)) {
            return null;
        }
        keyState.countHit(now);
        if (nested) {
            loads.noteServed(key, entry);
        }
        return entry;
    }

    /** This process never holds an entity as shared content, so only what is copied needs a look. */
    private static boolean canUse(Transaction transaction, Entry entry) {
        return !transaction.bypassesAny()
                && (transaction.acceptsEveryCopy()
                        || !(entry.content() instanceof CopyOnRead copies)
                        || transaction.acceptsCopy(copies));
    }

    /** Whether {@link #hit} would find an entry now. It counts as no request. */
    public boolean wouldHit(Object key) {
        KeyState keyState = store.peek(key);
        long now = time.now();
        Entry entry = keyState == null ? null : keyState.current(now);
        return keyState != null && entry != null && !needsLoad(key, keyState, entry, now, NO_RANDOM_YET);
    }

    private boolean needsLoad(Object key, KeyState keyState, Entry entry, long now, double random) {
        long age = entry.age(now);
        if (timing.isTooYoungToRefresh(age, entry.life(), entry.delta()) && !store.isOverdue(entry, now)) {
            return false;
        }
        return age >= entry.life()
                || (entry.isPastReplicaLag(now) && loads.isCalledFromLoad())
                || claimsRefresh(key, keyState, entry, now, random);
    }

    /** Names the keys that are refreshed on a schedule, which a read would only put out of order. */
    public void leaveRefreshesOf(Predicate<Object> keys) {
        keptWarm = keys;
    }

    public boolean isKeptWarm(Object key) {
        return keptWarm.test(key);
    }

    /** The random number in (0, 1] that XFetch uses to decide whether a read refreshes. */
    public double random() {
        return 1 - randomSource.getAsDouble();
    }

    /** Whether this process holds a fresh entry. It counts as no request. */
    public boolean holdsFresh(Object key) {
        return peekFresh(key) != null;
    }

    private @Nullable Entry peekFresh(Object key) {
        KeyState keyState = store.peek(key);
        Entry entry = keyState == null ? null : keyState.current(time.now());
        return entry != null && entry.isWithin(0, time.now()) ? entry : null;
    }

    /** The entry that a call would be served without waiting for a load. It counts as no request. */
    public @Nullable Entry find(Address address) {
        Entry entry = store.read(List.of(address), WaitStrategy.BLOCKING)
                .join()
                .get(0)
                .entry();
        return isServable(entry) ? entry : null;
    }

    /**
     * Like {@link #find}, for a caller who takes the value and cannot load. They get no {@linkplain Store#isOverdue overdue}
     * entry, because nothing else might replace it before its {@code ttl} ends. A fresh entry in this process spares the
     * read of Redis.
     */
    public @Nullable Entry findToServe(Address address) {
        Entry held = unlessOverdue(peekFresh(address.key()));
        return held != null ? held : unlessOverdue(find(address));
    }

    private @Nullable Entry unlessOverdue(@Nullable Entry entry) {
        return entry == null || store.isOverdue(entry, time.now()) ? null : entry;
    }

    /** The change that stores this value, or that only evicts if the value cannot be cached at all. */
    public Change put(Address address, @Nullable Object value, @Nullable Long began) {
        if (cache.refusesUnwatchedValue()) {
            return new Change.Evict(cache.name(), address.key());
        }
        KeyState keyState = store.peek(address.key());
        Entry previous = keyState == null ? null : keyState.entry();
        Lifetime lifetime =
                withExpiries(lifetime(value, time.now(), previous == null ? 0 : previous.delta(), random()), value);
        Store.PreparedValue prepared = prepareToStore(value);
        return prepared.refusal() != null || lifetime.life() <= 0
                ? new Change.Evict(cache.name(), address.key())
                : new Change.Put(cache.name(), store, address, prepared, lifetime, began);
    }

    public Store.PreparedValue prepareToStore(@Nullable Object value) {
        Store.PreparedValue prepared = store.prepare(value);
        String refusal = prepared.refusal();
        if (refusal != null) {
            cache.stats().recordUnstorable(refusal);
        }
        String inProcessReason = prepared.inProcessReason();
        if (inProcessReason != null) {
            cache.stats().recordKeptInProcess(inProcessReason);
        }
        return prepared;
    }

    /** Whether the entry is fresh or within any stale window, so that it could be served if its load failed. */
    public boolean isUsableAsFallback(@Nullable Entry entry) {
        return entry != null
                && entry.isWithin(cache.policy().longestStaleWindow().toNanos(), time.now());
    }

    public boolean isServable(@Nullable Entry entry) {
        return entry != null
                && entry.isWithin(cache.policy().staleWhileRevalidate().toNanos(), time.now());
    }

    /**
     * Whether this read is to refresh an entry that can still be served. The decision is random, and a call asks twice:
     * first in {@link #hit}, then in the read path. So a yes is noted on the key until a refresh begins.
     */
    public boolean claimsRefresh(Object key, KeyState keyState, Entry entry, long now, double random) {
        long age = entry.age(now);
        boolean due = age >= entry.life()
                || store.isOverdue(entry, now)
                || keyState.isRefreshClaimed()
                || (isDue(keyState, entry, age, random)
                        && !(timing.leavesToKeepWarm(age, entry.life()) && isKeptWarm(key)));
        if (!due || keyState.isPaused(now) || loads.isBusy(key)) {
            return false;
        }
        keyState.setRefreshClaimed(true);
        return true;
    }

    private boolean isDue(KeyState keyState, Entry entry, long age, double given) {
        long life = entry.life();
        double delta = entry.delta();
        double window = cache.window(life, delta);
        // Summing the exact count of hits is slow while other threads add to it. A lower bound rules most reads out
        // first.
        long reads = keyState.hitsSinceLoadAtLeast() + 1;
        if (!timing.isInReach(age, life, delta, entry.jitterPosition(), window, reads)) {
            return false;
        }
        double earliest = timing.due(life, delta, entry.jitterPosition(), window, (double) age / reads);
        double random = given == NO_RANDOM_YET ? random() : given;
        if (!timing.refreshes(age, life, delta, earliest, random)) {
            return false;
        }
        double meanGap = (double) age / (keyState.hitsSinceLoad() + 1);
        return timing.refreshes(
                age, life, delta, timing.due(life, delta, entry.jitterPosition(), window, meanGap), random);
    }

    public Lifetime lifetime(@Nullable Object value, long loadedAt, double delta, double random) {
        Policy policy = cache.policy();
        Duration life = value == null ? policy.nullTtl() : policy.ttl();
        Duration limit = life.plus(policy.longestStaleWindow());
        float jitterPosition = Math.min((float) (1 - random), Math.nextDown(1f));
        Lifetime full = new Lifetime(loadedAt, life.toNanos(), limit.toNanos(), delta, jitterPosition);
        return value instanceof Expiring expiring ? full.limitedTo(expiring.timeToLive()) : full;
    }

    /** From now on, a stored value lives no longer than this function says. It answers null for no limit. */
    public void addExpiry(String expression, Function<Object, @Nullable Duration> timeToLive) {
        expiries.putIfAbsent(expression, timeToLive);
    }

    /** The lifetime of a value that is to be stored, as far as {@link #addExpiry} has shortened it. */
    public Lifetime withExpiries(Lifetime lifetime, @Nullable Object value) {
        if (value == null || expiries.isEmpty()) {
            return lifetime;
        }
        Lifetime shortest = lifetime;
        for (Function<Object, @Nullable Duration> expiry : expiries.values()) {
            Duration left = expiry.apply(value);
            shortest = left == null ? shortest : shortest.limitedTo(left);
        }
        return shortest;
    }

    /** Notes that a batch method fills this cache, so a null here may only mean that the batch left an id out. */
    public void markFilledByBatch() {
        mayHoldAbsences = true;
    }

    public boolean mayHoldAbsences() {
        return mayHoldAbsences;
    }

    public NamedCache cache() {
        return cache;
    }

    public Type valueType() {
        return valueType;
    }

    /** The one bean that reads these entries, or null if all of the cache's methods of this value type do. */
    public @Nullable String owner() {
        return owner;
    }

    public Store store() {
        return store;
    }

    public UnfinishedLoads loads() {
        return loads;
    }
}
