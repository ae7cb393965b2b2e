package io.stampede.spring.adopt;

import io.stampede.Expiring;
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
import io.stampede.objects.key.Groups;
import io.stampede.objects.key.Keys;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * The engine's side of one adopted cache: its {@linkplain Note records}, and the tickets of its loads. Each change voids the
 * tickets that it touches, and its future completes once no load that held one can still be putting, on any node.
 */
final class Records {

    /** A writer waits this long for a load's put. A put that takes over half as long checks its ticket again afterwards. */
    static final long WAIT_FOR_PUTS = Duration.ofSeconds(1).toNanos();

    /** Keeps records apart from any values that a {@code @StampedeSafe} method of this name has stored. */
    private static final String OWNER = "adopted";

    private final NamedCache cache;
    private final TypedCache entries;
    private final Store store;
    private final PutsInProgress puts;
    private final Time time;
    private final List<String> unscopedGroups;

    Records(NamedCache cache, PutsInProgress puts) {
        this.cache = cache;
        this.puts = puts;
        entries = cache.typedCache(Long.class, OWNER);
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

    TypedCache entries() {
        return entries;
    }

    PutsInProgress puts() {
        return puts;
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
        KeyState keyState = store.peek(key);
        return keyState == null ? null : keyState.current(time.now());
    }

    CompletableFuture<Store.Lookup> read(Address address, WaitStrategy waitStrategy) {
        return store.read(List.of(address), waitStrategy).thenApply(found -> found.get(0));
    }

    Store.Lookup read(Address address) {
        return read(address, WaitStrategy.BLOCKING).join();
    }

    boolean vouchesForAValue(Store.Lookup found) {
        return Note.standsForAValue(Note.recordOf(found.entry())) && entries.isServable(found.entry());
    }

    /** Whether other nodes wait for this one's puts. They do so only while it holds a near-cache lease. */
    boolean isAwaitedByWriters() {
        Backend.Status status = cache.backend().status();
        return status == null || status.servesNearCopies();
    }

    boolean isRedisOut() {
        Backend.Status status = cache.backend().status();
        return status != null && status.state() == Backend.State.DOWN;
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

    void write(Ticket ticket, long record, Duration life, LateGroups late) {
        Store.Write write = new Store.Write(ticket, store.prepare(record), lifetime(life)).joining(late);
        store.write(List.of(write), WaitStrategy.BLOCKING).join();
    }

    void abandon(Ticket ticket) {
        store.abandon(List.of(ticket), 0);
    }

    private Lifetime lifetime(Duration life) {
        return entries.lifetime((Expiring) () -> life, time.now(), 0, entries.random());
    }

    CompletableFuture<?> put(Address address, long record, Duration life) {
        return life.isZero()
                ? evict(address)
                : apply(
                        new Change.Put(cache.name(), store, address, store.prepare(record), lifetime(life), null),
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
