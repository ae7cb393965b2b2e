package io.stampede.spring.adopt;

import io.stampede.core.cache.TypedCache;
import io.stampede.core.concurrent.WaitStrategy;
import io.stampede.core.load.LoadContext;
import io.stampede.core.store.Address;
import io.stampede.core.store.Count;
import io.stampede.core.store.Entry;
import io.stampede.core.store.Store;
import io.stampede.core.store.Store.Ticket;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;
import org.springframework.cache.Cache.ValueWrapper;
import org.springframework.cache.support.SimpleValueWrapper;

/** One caller's read of one key in an adopted cache. It decides whether what the cache holds is a hit. */
final class AdoptedRead {

    final AdoptedCache adopted;
    final Object key;

    /** Whether the caller reads with {@code retrieve}, and so must not be blocked by a second read. */
    final boolean retrieves;

    /** The value that the cache holds, if it may have expired or is to be refreshed. */
    @Nullable
    ValueWrapper held;

    /** The record that this process had for that value. */
    @Nullable
    Entry known;

    /** A record that was written after this time may be that of the held value's successor. */
    long heldAt;

    /** Whether the cache threw, so that there is no point in waiting for others to fill it. */
    boolean failed;

    /** Whether the cache said at once that it has no value, so that Spring would call the method on this thread. */
    boolean missedAtOnce = true;

    /** Null if a hit need not look at the record. */
    final @Nullable Object recordKey;

    /** The load that makes this read, if one does. */
    private final @Nullable LoadContext outer = LoadContext.current();

    /** Only a record from before the read can vouch for the value. A later one may be that of its successor. */
    private final @Nullable Entry beforeRead;

    private @Nullable Address address;

    AdoptedRead(AdoptedCache adopted, Object key, boolean retrieves) {
        this.adopted = adopted;
        this.key = key;
        this.retrieves = retrieves;
        // The scope may come from a thread local, and the answer of a retrieve comes on another thread.
        address = retrieves && adopted.kind.isShared() ? adopted.address(key) : null;
        boolean peeks = adopted.needsRecord || outer != null;
        recordKey = address != null ? address.key() : peeks || adopted.expires ? adopted.recordKey(key) : null;
        heldAt = peeks ? adopted.now() : 0;
        beforeRead = peeks && recordKey != null ? adopted.records.peek(recordKey, heldAt) : null;
    }

    /** A look-up of the same entry, for a load that outlives this caller. */
    AdoptedRead withoutValue() {
        AdoptedRead same = new AdoptedRead(adopted, key, retrieves);
        same.address = address();
        return same;
    }

    boolean isOfSameEntry(AdoptedRead other) {
        return adopted.records == other.adopted.records && address().equals(other.address());
    }

    /** Whether the key still names the same entry. It may have been changed, and this thread may have another tenant. */
    boolean isOfSameEntryHere() {
        try {
            return adopted.address(key).equals(address());
        } catch (RuntimeException noTenant) {
            return false;
        }
    }

    boolean isLoadedByThisThread() {
        return adopted.records.entries.loads().isCalledFromLoadOf(address().key());
    }

    /** The load's ticket for a put on this thread, if that is a put of the entry that was read. */
    @Nullable
    Ticket ticketFor(AdoptedCache into, Object putKey, LoadContext load) {
        if (into != adopted || !key.equals(putKey) || !isOfSameEntryHere()) {
            return null;
        }
        return load.tickets().stream()
                .filter(ticket -> ticket.address().equals(address()))
                .findAny()
                .orElse(null);
    }

    Address address() {
        if (address == null) {
            address = adopted.address(key);
        }
        return address;
    }

    /** What {@code Cache.retrieve} has answered. Some caches give the value, and some a wrapper. */
    static @Nullable ValueWrapper wrapped(@Nullable Object retrieved) {
        return retrieved == null || retrieved instanceof ValueWrapper
                ? (ValueWrapper) retrieved
                : new SimpleValueWrapper(retrieved);
    }

    /** Whether this process can tell that the value is a hit. If it cannot, the value may be {@link #held}. */
    boolean isHit(ValueWrapper value) {
        boolean hit = !adopted.isBypassed() && isCurrent(value);
        if (hit) {
            passToOuterLoad(beforeRead);
        }
        return hit;
    }

    /** An eviction removes the record before the value, so a value without a record may be about to go. */
    private void passToOuterLoad(@Nullable Entry record) {
        if (outer == null) {
            return;
        }
        TypedCache entries = adopted.records.entries;
        outer.dependOnEntry(entries, address().key(), address().groups());
        if (record != null) {
            outer.dependOnEntry(entries, address().key(), record.validity().groupNames());
        }
        if (!Note.LOADED.isOn(Note.recordOf(record)) && !Note.PUT.isOn(Note.recordOf(record))) {
            outer.markMayHaveReadEvicted();
        }
    }

    private boolean isCurrent(ValueWrapper value) {
        Entry overdue = adopted.records.entries.store().mayHoldReloads() ? overdueRecord() : null;
        Object timed = overdue != null ? address().key() : adopted.expires ? recordKey : null;
        if (timed == null) {
            return countHit();
        }
        TypedCache entries = adopted.records.entries;
        if (entries.loads().isCalledFromLoadOf(timed) && !Note.PUT.isOn(Note.recordOf(adopted.records.peek(timed)))) {
            // A refresh that was served the old value would store it again as a new one.
            return false;
        }
        Entry entry = entries.hit(timed);
        if (entry != null
                && Note.standsForAValue(Note.recordOf(entry))
                && (!adopted.needsRecord || Note.recordOf(entry) == Note.recordOf(beforeRead))) {
            NearCopies copies = adopted.records.copies;
            if (copies != null) {
                copies.keep(adopted.scope(), key, value.get(), timed, Note.recordOf(entry), entry.lifetime());
            }
            return true;
        }
        known = adopted.needsRecord ? beforeRead : overdue != null ? overdue : adopted.records.peek(timed);
        if (isFresh() ? !Note.isLoaded(Note.recordOf(known), value.get()) : !adopted.needsRecord) {
            return countHit();
        }
        held = value;
        heldAt = adopted.needsRecord ? heldAt : adopted.now();
        return false;
    }

    /**
     * The key's record, if its value is to be loaded again because of {@code replica-lag}, and a hit would not look at
     * that record otherwise. That is so if nothing times the cache's values, or if another node has loaded this one.
     */
    private @Nullable Entry overdueRecord() {
        boolean shared = adopted.kind.isShared();
        if (adopted.needsRecord || (adopted.expires && !shared)) {
            return null;
        }
        Records records = adopted.records;
        Entry record = records.peek(recordKey != null ? recordKey : adopted.recordKey(key));
        if (record == null && shared && records.entries.store().wasEvictedLately(address())) {
            // A caller who must not wait leaves the record in this process for the next one.
            boolean waits = !retrieves && !adopted.writer.mustNotWait();
            CompletableFuture<Store.Lookup> found =
                    records.read(address(), waits ? WaitStrategy.BLOCKING : WaitStrategy.resumingOn(Runnable::run));
            record = waits ? found.join().entry() : null;
        }
        return record != null && record.isPastReplicaLag(adopted.now()) && record.isWithin(0, adopted.now())
                ? record
                : null;
    }

    /** Whether the value that is held has not expired, so that it is only due for an early refresh. */
    boolean isFresh() {
        return known != null && Note.standsForAValue(Note.recordOf(known)) && known.isWithin(0, adopted.now());
    }

    /** For a caller who cannot refresh the value that is held: what they may be given. The value is no longer held. */
    CompletableFuture<Optional<ValueWrapper>> withoutRefresh(WaitStrategy waitStrategy) {
        ValueWrapper value = held;
        held = null;
        CompletableFuture<Optional<ValueWrapper>> found;
        if (isFresh()) {
            passToOuterLoad(beforeRead);
            found = answer(value);
        } else {
            found = adopted.records.read(address(), waitStrategy).thenCompose(record -> {
                if (adopted.records.timeLeft(record.entry()) <= 0) {
                    return answer(null);
                }
                passToOuterLoad(record.entry());
                return readAgain();
            });
        }
        return found.thenApply(served -> served.filter(unused -> countHit()));
    }

    private boolean countHit() {
        adopted.named.counts().add(Count.HIT);
        return true;
    }

    /** Reads the caller's cache once more, after somebody else's load. On another thread it may be another cache. */
    CompletableFuture<Optional<ValueWrapper>> readAgain() {
        NearCopies copies = adopted.records.copies;
        if (!isOfSameEntryHere()) {
            return answer(null);
        }
        if (copies != null && adopted.isUnreachable()) {
            return answer(copies.find(adopted.scope(), key));
        }
        if (!retrieves) {
            return answer(adopted.cache.get(key));
        }
        CompletableFuture<?> found = adopted.cache.retrieve(key);
        return found == null ? answer(null) : found.thenApply(retrieved -> Optional.ofNullable(wrapped(retrieved)));
    }

    private static CompletableFuture<Optional<ValueWrapper>> answer(@Nullable ValueWrapper value) {
        return CompletableFuture.completedFuture(Optional.ofNullable(value));
    }
}
