package io.stampede.spring.adopt;

import io.stampede.core.cache.NamedCache;
import io.stampede.core.cache.TypedCache;
import io.stampede.core.cache.Writes;
import io.stampede.core.concurrent.Time;
import io.stampede.core.concurrent.WaitStrategy;
import io.stampede.core.load.LoadContext;
import io.stampede.core.store.Address;
import io.stampede.core.store.Backend;
import io.stampede.core.store.Change;
import io.stampede.core.store.Entry;
import io.stampede.core.store.KeyState;
import io.stampede.core.store.LateGroups;
import io.stampede.core.store.Lifetime;
import io.stampede.core.store.Store;
import io.stampede.core.store.Store.Claim;
import io.stampede.core.store.Store.Ticket;
import io.stampede.core.warm.WarmKeys;
import io.stampede.core.warm.Warmer;
import io.stampede.objects.key.Groups;
import io.stampede.objects.key.Keys;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * The engine's side of one adopted name: its {@linkplain Note records}, and the tickets of its loads. Each change voids the
 * tickets that it touches, and its future completes once no load that held one can still be putting, on any node.
 *
 * <p>A record is written after its value, however much later. Its age counts from then, so it tells since when the cache has
 * held the value. Its deadlines are those of the value, so a slow put makes no value live longer.
 */
final class Records {

    /** A writer waits this long for a load's put. A put that takes over half as long checks its ticket again afterwards. */
    static final long WAIT_FOR_PUTS = Duration.ofSeconds(1).toNanos();

    /** Keeps records apart from any values that a {@code @StampedeSafe} method of this name has stored. */
    private static final String OWNER = "adopted";

    final TypedCache entries;
    final PutsInProgress puts;
    final OldEntries oldEntries = new OldEntries();
    final @Nullable NearCopies copies;
    final @Nullable WarmKeys warmKeys;

    /** Whether the user has set a {@code ttl}. */
    final boolean hasTtl;

    /** The scope that the keys of records leave out. */
    final @Nullable String plainScope;

    private final NamedCache cache;
    private final Store store;
    private final Time time;
    private final List<String> unscopedGroups;

    Records(
            AdoptionSettings.AdoptedDefinition opened,
            @Nullable String plainScope,
            PutsInProgress puts,
            Warmer warmer) {
        this.plainScope = plainScope;
        this.puts = puts;
        cache = opened.cache();
        hasTtl = opened.hasTtl();
        entries = cache.typedCache(Long.class, OWNER);
        copies = opened.copies() == null ? null : new NearCopies(entries, opened.copies());
        warmKeys = warmer.keysOf(entries);
        store = entries.store();
        time = cache.context().time();
        unscopedGroups = List.of(group(null));
    }

    /** Has a load's record join the load's late groups, just before its value is put. */
    LateGroups join(Ticket ticket, @Nullable LoadContext load) {
        if (load != null && !load.mayBeStored()) {
            return LateGroups.REFUSED;
        }
        List<String> groups = load == null ? List.of() : load.groups();
        if (load == null || groups.isEmpty()) {
            return LateGroups.NONE;
        }
        if (cache.backend().isRemote()) {
            cache.backend().expectTagEvictions(cache.name());
        }
        return store.join(List.of(load.joining(ticket, groups)), WaitStrategy.BLOCKING)
                .join()
                .get(0);
    }

    Address address(@Nullable String scope, Object recordKey) {
        return new Address(Keys.scoped(scope, recordKey), scope == null ? unscopedGroups : List.of(group(scope)));
    }

    String group(@Nullable String scope) {
        return Groups.cache(cache.name(), scope == null ? OWNER : OWNER + " " + scope);
    }

    /** The entry that this process holds. It may have expired. */
    @Nullable
    Entry peek(Object key) {
        return peek(key, time.now());
    }

    @Nullable
    Entry peek(Object key, long now) {
        KeyState keyState = store.peek(key);
        return keyState == null ? null : keyState.current(now);
    }

    CompletableFuture<Store.Lookup> read(Address address, WaitStrategy waitStrategy) {
        return store.read(List.of(address), waitStrategy).thenApply(found -> found.get(0));
    }

    Store.Lookup read(Address address) {
        return read(address, WaitStrategy.BLOCKING).join();
    }

    /** For how many more nanoseconds the record lets its value be served. It is not positive if it does not now. */
    long timeLeft(@Nullable Entry record) {
        if (record == null || !Note.standsForAValue(Note.recordOf(record))) {
            return 0;
        }
        long servable = record.life() + cache.policy().staleWhileRevalidate().toNanos();
        return Math.min(servable, record.lifetime().limit()) - record.age(time.now());
    }

    /** Whether other nodes wait for this one's puts. They do so only while it holds a near-cache lease. */
    boolean isAwaitedByWriters() {
        Backend.Status status = cache.backend().status();
        return status == null || status.servesNearCopies();
    }

    boolean isRedisOut() {
        Backend.Status status = cache.backend().status();
        return status != null && status.state() == Backend.ConnectionState.DOWN;
    }

    boolean isValid(Ticket ticket) {
        return read(ticket.address()).tickets().contains(ticket.id());
    }

    /** A ticket for a load that ran without one, or null if the key may have been evicted or put since the load began. */
    @Nullable
    Ticket claim(Address address, long began) {
        Ticket ticket = Ticket.random(address);
        Entry seen = read(address).entry();
        Claim claim = new Claim(ticket, seen, Store.Need.COLD, began, /* ready= */ true, Claim.ANY_LEASE);
        boolean granted = !(Note.WRITING.isOn(Note.recordOf(seen)) && entries.isServable(seen))
                && store.admit(List.of(claim), WaitStrategy.BLOCKING).join().get(0) == Store.Admission.Verdict.GRANTED;
        return granted ? ticket : null;
    }

    void write(Ticket ticket, long record, Lifetime ofValue, LateGroups late) {
        Lifetime left = leftOf(ofValue, time.now(), 0);
        if (left.life() > 0) {
            store.write(List.of(new Store.Write(ticket, store.prepare(record), left, late)), WaitStrategy.BLOCKING)
                    .join();
        } else {
            evict(ticket.address());
        }
    }

    void abandon(Ticket ticket) {
        store.abandon(List.of(ticket), 0);
    }

    /** What the cache's settings allow a value that was made at this time. */
    Lifetime lifetime(boolean isNull, long madeAt) {
        return entries.lifetime(isNull ? null : Boolean.TRUE, madeAt, 0, entries.random());
    }

    /** The lifetime of a record that is written now, and that ends with that of its value. */
    static Lifetime leftOf(Lifetime value, long now, double delta) {
        long age = now - value.loadedAt();
        return new Lifetime(now, value.life() - age, value.limit() - age, delta, value.jitterPosition());
    }

    CompletableFuture<?> put(Address address, long record, Lifetime ofValue) {
        Lifetime left = leftOf(ofValue, time.now(), 0);
        return left.life() <= 0
                ? evict(address)
                : apply(
                        new Change.Put(cache.name(), store, address, store.prepare(record), left, null),
                        address::equals);
    }

    CompletableFuture<?> evict(Address address) {
        return apply(new Change.Evict(cache.name(), address.key()), address::equals);
    }

    CompletableFuture<?> expire(Address address) {
        return apply(new Change.Expire(cache.name(), address.key()), address::equals);
    }

    CompletableFuture<?> clear(String group) {
        return apply(new Change.EvictGroup(group), address -> address.groups().contains(group));
    }

    private CompletableFuture<?> apply(Change change, Predicate<Address> touched) {
        return Writes.applyTo(cache.backend(), List.of(change)).thenCompose(ignored -> {
            CompletableFuture<Boolean> ended = puts.ended(touched).thenApply(done -> true);
            return ended.isDone() ? ended : time.within(WAIT_FOR_PUTS, ended, false);
        });
    }
}
