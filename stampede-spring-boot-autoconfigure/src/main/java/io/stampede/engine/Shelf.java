package io.stampede.engine;

import io.stampede.Expiring;
import io.stampede.policy.Policy;
import io.stampede.policy.Timing;
import java.lang.reflect.Type;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.LongAdder;
import java.util.function.DoubleSupplier;
import org.jspecify.annotations.Nullable;

/** A cache's entries of one value type, and the way in to the read path: try {@link #hit}, then {@link #read}. */
public final class Shelf {

    private static final double UNDRAWN = 0;

    private final NamedCache cache;
    private final Type valueType;
    private final Store store;
    private final Flights flights = new Flights();
    private final Timing timing;
    private final Time time;
    private final DoubleSupplier random;
    private final LongAdder hits;
    private volatile boolean mayHoldAbsences;

    Shelf(NamedCache cache, Type valueType, Store store) {
        this.cache = cache;
        this.valueType = valueType;
        this.store = store;
        timing = cache.timing();
        time = cache.services().time();
        random = cache.services().random();
        hits = cache.counts().adder(Count.HIT);
    }

    /** The entry to serve, if this process holds a fresh one and the caller has nothing more to do. */
    public @Nullable Entry hit(Object key) {
        return hit(key, UNDRAWN);
    }

    /** The same, with one {@link #chance()} for all keys of a call, so that keys loaded together are refreshed together. */
    public @Nullable Entry hit(Object key, double chance) {
        Slot slot = store.peek(key);
        if (slot == null) {
            return null;
        }
        long now = time.now();
        Entry entry = slot.current(now);
        if (entry == null) {
            return null;
        }
        long age = entry.age(now);
        if (!timing.isCalm(age, entry.life(), entry.delta())
                && (age >= entry.life() || draws(key, slot, entry, now, chance))) {
            return null;
        }
        slot.countHit();
        hits.increment();
        return entry;
    }

    /** A read's luck in drawing a refresh, in (0, 1]. */
    public double chance() {
        return 1 - random.getAsDouble();
    }

    /** Whether this process holds a fresh entry. It counts as no request. */
    public boolean holdsFresh(Object key) {
        Slot slot = store.peek(key);
        Entry entry = slot == null ? null : slot.current(time.now());
        return entry != null && entry.isWithin(0, time.now());
    }

    /** The values, in the request's order. The future fails with the method's own exception, unwrapped. */
    public CompletableFuture<List<@Nullable Object>> read(Request request) {
        return new Read(this, request).start();
    }

    /** The entry that a call would be served without waiting for a load. It counts as no request. */
    public @Nullable Entry find(Address address) {
        Entry entry = store.read(List.of(address), Pace.BLOCKING).join().get(0).entry();
        return isServable(entry) ? entry : null;
    }

    /** The change that stores this value, or that only evicts if the value cannot be stored. */
    public Change put(Address address, @Nullable Object value, @Nullable Long began) {
        Slot slot = store.peek(address.key());
        Entry previous = slot == null ? null : slot.entry();
        Lifetime lifetime = lifetime(value, time.now(), previous == null ? 0 : previous.delta(), chance());
        Store.Parcel parcel = pack(value);
        return parcel.refusal() != null || lifetime.life() <= 0
                ? new Change.Evict(cache.name(), address.key())
                : new Change.Put(cache.name(), store, address, parcel, lifetime, began);
    }

    Store.Parcel pack(@Nullable Object value) {
        Store.Parcel parcel = store.pack(value);
        String refusal = parcel.refusal();
        if (refusal != null) {
            cache.noteUnstorable(refusal);
        }
        return parcel;
    }

    /** Whether an entry could be served at least in place of a failure. */
    boolean isOfUse(@Nullable Entry entry) {
        return entry != null
                && entry.isWithin(cache.policy().longestStaleWindow().toNanos(), time.now());
    }

    boolean isServable(@Nullable Entry entry) {
        return entry != null
                && entry.isWithin(cache.policy().staleWhileRevalidate().toNanos(), time.now());
    }

    /**
     * Whether this read is to refresh a servable entry. A draw that is won stays on the slot until a refresh begins, so
     * asking again gives the same answer.
     */
    boolean draws(Object key, Slot slot, Entry entry, long now, double chance) {
        long age = entry.age(now);
        boolean due = age >= entry.life() || slot.isDrawn() || isDue(slot, entry, age, chance);
        if (!due || slot.isPaused(now) || flights.isBusy(key)) {
            return false;
        }
        slot.setDrawn(true);
        return true;
    }

    private boolean isDue(Slot slot, Entry entry, long age, double given) {
        long life = entry.life();
        double delta = entry.delta();
        double window = cache.window(life, delta);
        // A rough count is tried first, so that most reads need not sum one that other threads are writing.
        long reads = slot.hitsSinceLoadAtLeast() + 1;
        if (!timing.isInReach(age, life, delta, entry.draw(), window, reads)) {
            return false;
        }
        double earliest = timing.due(life, delta, entry.draw(), window, (double) age / reads);
        double chance = given == UNDRAWN ? chance() : given;
        if (!timing.refreshes(age, life, delta, earliest, chance)) {
            return false;
        }
        double meanGap = (double) age / (slot.hitsSinceLoad() + 1);
        return timing.refreshes(age, life, delta, timing.due(life, delta, entry.draw(), window, meanGap), chance);
    }

    Lifetime lifetime(@Nullable Object value, long loadedAt, double delta, double chance) {
        Policy policy = cache.policy();
        Duration life = value == null ? policy.nullTtl() : policy.ttl();
        Duration limit = life.plus(policy.longestStaleWindow());
        if (value instanceof Expiring expiring) {
            Duration own = expiring.timeToLive();
            limit = own.isNegative() ? Duration.ZERO : own.compareTo(limit) < 0 ? own : limit;
        }
        long fresh = Math.min(life.toNanos(), limit.toNanos());
        float draw = Math.min((float) (1 - chance), Math.nextDown(1f));
        return new Lifetime(loadedAt, fresh, limit.toNanos(), delta, draw);
    }

    /** Notes that a batch fills this shelf, so that a null in it may only mean that the batch left a key out. */
    public void holdsAbsences() {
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

    public Store store() {
        return store;
    }

    Flights flights() {
        return flights;
    }
}
