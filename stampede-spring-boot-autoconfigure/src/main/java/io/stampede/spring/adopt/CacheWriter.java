package io.stampede.spring.adopt;

import io.stampede.core.cache.Writes;
import io.stampede.core.cache.Writes.Repeat;
import io.stampede.core.load.LoadContext;
import io.stampede.core.store.Address;
import io.stampede.core.store.Count;
import io.stampede.core.store.Entry;
import io.stampede.core.store.LateGroups;
import io.stampede.core.store.Lifetime;
import io.stampede.core.store.Store;
import io.stampede.core.store.Store.Ticket;
import io.stampede.spring.context.EventLoops;
import io.stampede.spring.transaction.Transactions;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import java.util.function.Supplier;
import org.apache.commons.logging.Log;
import org.apache.commons.logging.LogFactory;
import org.jspecify.annotations.Nullable;
import org.springframework.cache.Cache;
import org.springframework.cache.Cache.ValueWrapper;

/**
 * Makes every write to one adopted cache, so that no load which began earlier undoes it. A write by the application changes
 * the {@link Records} first, which stops such loads, and then the cache. A load puts only with a valid ticket.
 *
 * <p>A write in a transaction is made at once, as Spring makes it. Until the commit other loads still read the old data, so
 * {@link Writes} has the commit remove what those have put.
 */
final class CacheWriter {

    private static final Log log = LogFactory.getLog(CacheWriter.class);

    /** If a node dies during a put, loads of the key are not stored for this long. */
    private static final long LONGEST_PUT = Duration.ofSeconds(5).toNanos();

    private final AdoptedCache adopted;
    private final Records records;
    private final Cache cache;
    private final Transactions transactions;
    private final Writes writes;

    CacheWriter(AdoptedCache adopted) {
        this.adopted = adopted;
        records = adopted.records;
        cache = adopted.target;
        transactions = adopted.adoption.transactions;
        writes = transactions.writes();
    }

    /** Whether this thread must not wait for Redis, because it may be the one that reads the reply. */
    boolean mustNotWait() {
        return adopted.kind.isShared() && EventLoops.isCurrentThread();
    }

    /** Whether a write should move to a thread that may wait. There the cache might act on another tenant's entries. */
    boolean movesWrites() {
        return mustNotWait() && adopted.hasScopeOfAnyThread();
    }

    private void await(CompletableFuture<?> change) {
        if (!mustNotWait()) {
            change.join();
        }
    }

    private void awaitWrite(Object key) {
        if (!mustNotWait()) {
            adopted.kind.awaitWrite(key);
        }
    }

    /**
     * Leaves the write until the commit if the application's cache would, and then returns true.
     *
     * @param key null for a write of all keys
     */
    boolean deferred(@Nullable Object key, Runnable write) {
        Supplier<Repeat> removal = () -> key == null ? clearing(this::removeValues) : removalOf(key);
        return adopted.cache != cache && writes.leaveUntilCommit(write, removal, transactions.open());
    }

    /** Like {@link #deferred}, for a load's put. */
    boolean deferredLoad(Runnable put) {
        return adopted.cache != cache && writes.leaveLoadUntilCommits(put, () -> quietly(put), transactions.open());
    }

    void put(Object key, @Nullable Object value) {
        Address address = adopted.address(key);
        await(records.put(address, Note.WRITING.newRecord(value), lifetimeOfWriting(address, key)));
        long madeAt = adopted.now();
        try {
            cache.put(key, value);
            awaitWrite(key);
        } catch (RuntimeException e) {
            await(records.evict(address));
            throw e;
        }
        recordPut(address, key, value, madeAt);
    }

    /**
     * Until a put takes effect, its record vouches for the old value, so it must end when that value's does. A value that
     * has too little time left to cover the put is removed first.
     */
    private Lifetime lifetimeOfWriting(Address address, Object key) {
        long longest = LONGEST_PUT;
        long now = adopted.now();
        if (adopted.needsRecord) {
            Entry old = mustNotWait()
                    ? records.peek(address.key())
                    : records.read(address).entry();
            long left = records.timeLeft(old);
            if (old != null && left > Math.min(LONGEST_PUT, old.life()) / 2) {
                longest = Math.min(LONGEST_PUT, left);
            } else {
                // The put replaces the record next, and that ends any near copy.
                evictFromCache(key);
                now = adopted.now();
            }
        }
        return records.lifetime(/* isNull= */ false, now).limitedTo(Duration.ofNanos(longest));
    }

    /** The cache alone decides whether the key is absent, because only it can do so atomically. */
    @Nullable
    ValueWrapper putIfAbsent(Object key, @Nullable Object value) {
        long madeAt = adopted.now();
        ValueWrapper present = cache.putIfAbsent(key, value);
        if (present == null) {
            Address address = adopted.address(key);
            if (!mustNotWait() && hasLoad(records.read(address))) {
                // The loads could not be stopped beforehand, so one may have put its result over this value.
                put(key, value);
            } else {
                recordPut(address, key, value, madeAt);
            }
        }
        return present;
    }

    private static boolean hasLoad(Store.Lookup found) {
        return !found.tickets().isEmpty() || Note.LOADED.isOn(Note.recordOf(found.entry()));
    }

    private void recordPut(Address address, Object key, @Nullable Object value, long madeAt) {
        long record = Note.PUT.newRecord(value);
        Lifetime full = adopted.lifetime(key, value, madeAt);
        Lifetime life = adopted.named.refusesUnwatchedValue() ? full.limitedTo(Duration.ZERO) : full;
        await(records.put(address, record, life));
        adopted.named.counts().add(Count.PUT);
        atCommits(repeat(address, () -> removeLoaded(key, record, life)));
        writes.repeatAfterClear(address.groups().get(0), repeat(address, () -> put(key, value)), transactions.open());
    }

    void evict(Object key) {
        beforeEviction(key);
        removeValue(key);
    }

    boolean evictIfPresent(Object key) {
        beforeEviction(key);
        return remove(key, () -> cache.evictIfPresent(key));
    }

    /** @param key null for a removal of several keys */
    private <T extends @Nullable Object> T remove(@Nullable Object key, Supplier<T> removal) {
        T answer = removal.get();
        if (key != null) {
            awaitWrite(key);
        }
        dropNearCopies(key);
        return answer;
    }

    /**
     * This follows every removal of values. The slow put of a load that has lost its ticket may have left an old value under
     * the record of a newer one, and a node may have taken a near copy of it. So the records go once more after the values.
     * That waits for the puts on every node, so it must not be part of one.
     */
    private void dropNearCopies(@Nullable Object key) {
        if (records.copies != null) {
            await(key == null ? records.clear(records.group(adopted.scope())) : records.evict(adopted.address(key)));
        }
    }

    private void beforeEviction(Object key) {
        adopted.named.counts().add(Count.EVICTED_KEY);
        atCommits(removalOf(key));
        await(records.evict(adopted.address(key)));
    }

    private void removeValue(Object key) {
        evictFromCache(key);
        dropNearCopies(key);
    }

    private void evictFromCache(Object key) {
        cache.evict(key);
        awaitWrite(key);
    }

    /** The value is kept only for a stale window, which needs a record to time it. */
    void expire(Object key) {
        if (!adopted.needsRecord || adopted.named.policy().longestStaleWindow().isZero()) {
            evict(key);
            return;
        }
        Address address = adopted.address(key);
        adopted.named.counts().add(Count.EXPIRED_KEY);
        await(records.expire(address));
        atCommits(repeat(address, () -> await(records.expire(address))));
    }

    /**
     * Evicts the key at a commit, unless its value is one that was put and that no load is about to replace.
     *
     * @param ownPut the record of the transaction's last write of the key, or 0 if that was an eviction
     */
    private void removeLoaded(Object key, long ownPut, @Nullable Lifetime life) {
        Address address = adopted.address(key);
        Store.Lookup found = records.read(address);
        long record = found.entry() == null ? ownPut : Note.recordOf(found.entry());
        if (!found.tickets().isEmpty() || !(Note.PUT.isOn(record) || Note.WRITING.isOn(record))) {
            await(records.evict(address));
            removeValue(key);
        } else if (record == ownPut && life != null) {
            // This stops the loads that have no ticket yet.
            await(records.put(address, record, life));
        }
    }

    void clear() {
        beforeClear(this::removeValues);
        removeValues();
    }

    boolean invalidate() {
        beforeClear(() -> remove(null, cache::invalidate));
        return remove(null, cache::invalidate);
    }

    /** Runs a removal by a pattern, as {@code RedisCache} has one. Nothing tells which loads that concerns. */
    <T extends @Nullable Object> T clearSome(Supplier<T> removal) {
        stopLoads();
        return remove(null, removal);
    }

    /** @param again calls the method of the cache that the application has called */
    private void beforeClear(Runnable again) {
        adopted.named.counts().add(Count.EVICTED_ALL);
        atCommits(clearing(again));
        stopLoads();
    }

    private void stopLoads() {
        await(records.clear(records.group(adopted.scope())));
    }

    private void removeValues() {
        if (mustNotWait()) {
            cache.clear();
        } else {
            adopted.kind.clear();
        }
        dropNearCopies(null);
    }

    private void atCommits(Repeat repeat) {
        writes.repeatAtCommits(repeat, transactions.open());
    }

    private Repeat removalOf(Object key) {
        return repeat(adopted.address(key), () -> removeLoaded(key, 0, null));
    }

    private Repeat clearing(Runnable removal) {
        return repeat(records.group(adopted.scope()), () -> {
            stopLoads();
            removal.run();
        });
    }

    /** If the thread has another tenant at the commit, the cache would act on that tenant's entries, so only loads are stopped. */
    private Repeat repeat(Object subject, Runnable action) {
        String scope = adopted.scope();
        Runnable onlyRecords =
                () -> await(subject instanceof Address key ? records.evict(key) : records.clear(records.group(scope)));
        return new Repeat(subject, () -> quietly(adopted.hasScope(scope) ? action : onlyRecords));
    }

    /** Without Stampede the committer would see no exception, so none is thrown. */
    private void quietly(Runnable atCommit) {
        try {
            atCommit.run();
        } catch (RuntimeException e) {
            log.warn("Cache '" + adopted.named.name() + "' may hold a value from before a commit.", e);
        }
    }

    /** Puts a load's result if its ticket is still valid, and returns the record that says whether it did. */
    long putLoaded(Ticket ticket, LateGroups late, Object key, @Nullable Object value, Lifetime life) {
        long record = Note.LOADED.newRecord(value);
        long began = adopted.now();
        boolean[] removed = new boolean[1];
        boolean stored = !late.isRefused()
                && records.puts.run(ticket.address(), () -> {
                    if (!records.isValid(ticket)) {
                        return false;
                    }
                    NearCopies copies = adopted.records.copies;
                    if (copies != null && adopted.isUnreachable()) {
                        copies.keep(
                                adopted.scope(), key, value, ticket.address().key(), record, life);
                        return true;
                    }
                    cache.put(key, value);
                    awaitWrite(key);
                    boolean awaited = adopted.now() - began < Records.WAIT_FOR_PUTS / 2 && records.isAwaitedByWriters();
                    if (awaited || records.isValid(ticket)) {
                        return true;
                    }
                    // A writer may have given up waiting, and this put may have come after theirs.
                    evictFromCache(key);
                    removed[0] = true;
                    return false;
                });
        if (removed[0]) {
            dropNearCopies(key);
        }
        return stored ? record : Note.OUTDATED.newRecord(value);
    }

    /** Puts the result of a load that has no ticket, unless the key may have been evicted or put since it began. */
    void putLoaded(long began, long ended, @Nullable LoadContext load, Object key, @Nullable Object value) {
        // A method with several caches loads for the first, which may not watch tables.
        if ((load == null || !load.cache().policy().evictOnWrite()) && adopted.named.refusesUnwatchedValue()) {
            return;
        }
        Lifetime life = adopted.lifetime(key, value, ended);
        if (adopted.needsRecord && adopted.now() - ended >= life.life()) {
            // The result has expired, as in a long transaction, and a newer value's record would vouch for it.
            return;
        }
        Ticket ticket = records.claim(adopted.address(key), began);
        if (ticket == null) {
            adopted.named.counts().add(Count.FENCED_WRITE);
            return;
        }
        try {
            LateGroups late = records.join(ticket, load);
            long record = putLoaded(ticket, late, key, value, life);
            if (Note.LOADED.isOn(record)) {
                records.write(ticket, record, life, late);
            }
        } finally {
            records.abandon(ticket);
        }
    }
}
