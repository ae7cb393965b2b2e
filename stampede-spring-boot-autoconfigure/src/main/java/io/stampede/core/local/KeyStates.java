package io.stampede.core.local;

import com.github.benmanes.caffeine.cache.Cache;
import com.github.benmanes.caffeine.cache.Caffeine;
import io.stampede.Mode;
import io.stampede.core.concurrent.Time;
import io.stampede.core.policy.Policy;
import io.stampede.core.store.Address;
import io.stampede.core.store.Count;
import io.stampede.core.store.Counts;
import io.stampede.core.store.Entry;
import io.stampede.core.store.KeyState;
import io.stampede.objects.copy.CopyOnRead;
import io.stampede.objects.copy.ValueCopier;
import io.stampede.objects.inspect.HeapSize;
import java.time.Duration;
import java.util.Collections;
import java.util.Iterator;
import java.util.Map;
import java.util.concurrent.ForkJoinPool;
import java.util.concurrent.atomic.AtomicBoolean;
import org.apache.commons.logging.Log;
import org.apache.commons.logging.LogFactory;
import org.jspecify.annotations.Nullable;

/**
 * The bounded table of one store's {@link KeyState}s. Caffeine bounds it by size alone, because Caffeine's expiry would
 * cost every hit a second reading of the clock. A slow sweep frees what has expired.
 *
 * <p>Every change to an entry goes through this class, which reports the bytes to the {@link MemoryBound}.
 */
final class KeyStates {

    private static final long BETWEEN_PASSES = Duration.ofSeconds(30).toNanos();

    private static final Log log = LogFactory.getLog(KeyStates.class);

    /** Whether this thread is adding a key to a table. */
    private static final ThreadLocal<Boolean> ADDING = ThreadLocal.withInitial(() -> false);

    /** The bytes of a {@link KeyState}, and of its node and slot in Caffeine. */
    private static final int KEY_OVERHEAD = 176;

    /** The bytes of an {@link Entry}. */
    private static final int ENTRY_OVERHEAD = 56;

    /** A group costs about twice this if only one entry is in it, and next to nothing if many are. */
    private static final int GROUP_OVERHEAD = 96;

    private final String cache;
    private final Counts counts;
    private final MemoryBound memory;
    private final ValueCopier copier;
    private final String memoryProperty;
    private final AtomicBoolean warned = new AtomicBoolean();
    private final Cache<Object, KeyState> table;
    private final UnusableKeys unusableKeys;
    private final Time time;
    private final long maximumSize;
    private final long staleWindow;

    // Only the sweeping thread touches these.
    private Iterator<Map.Entry<Object, KeyState>> pass = Collections.emptyIterator();
    private long nextPass;

    KeyStates(String cache, Policy policy, Counts counts, MemoryBound memory, ValueCopier copier, Time time) {
        this.copier = copier;
        this.cache = cache;
        this.counts = counts;
        this.memory = memory;
        memoryProperty = policy.mode() == Mode.LOCAL ? "stampede.local.max-memory" : "stampede.redis.near-cache-memory";
        this.time = time;
        maximumSize = policy.maximumSize();
        staleWindow = policy.longestStaleWindow().toNanos();
        nextPass = time.now() + BETWEEN_PASSES;
        table = Caffeine.newBuilder()
                .maximumSize(maximumSize)
                .executor(KeyStates::runUpkeep)
                .<Object, KeyState>evictionListener((key, keyState, cause) -> {
                    if (keyState != null) {
                        if (isOfUse(keyState.entry(), 0)) {
                            counts.add(Count.EVICTED_FOR_SIZE);
                        }
                        memory.add(-keyState.retire());
                    }
                })
                .build();
        unusableKeys = new UnusableKeys(table.asMap(), staleWindow, time);
    }

    /**
     * Caffeine sorts its keys after every few hits and after each new key. Another thread does that for hits, which
     * keeps them fast. A thread that adds a key does it itself, because waking another takes longer than the work.
     */
    private static void runUpkeep(Runnable upkeep) {
        if (ADDING.get()) {
            upkeep.run();
        } else {
            ForkJoinPool.commonPool().execute(upkeep);
        }
    }

    @Nullable
    KeyState find(Object key) {
        return table.getIfPresent(key);
    }

    /**
     * Like {@link #find}, but does not count as a use, which would keep this key in the table at the expense of
     * another.
     */
    @Nullable
    KeyState findQuietly(Object key) {
        return table.policy().getIfPresentQuietly(key);
    }

    /** The key's state, created if need be. The caller must hold no key's lock. */
    KeyState get(Object key) {
        KeyState keyState = find(key);
        if (keyState == null) {
            keyState = add(key, bytesOfKey(key));
            memory.enforce();
        }
        return keyState;
    }

    /** An entry with its estimated heap bytes, which include those of its key. A null entry removes the old one. */
    record Measured(Object key, @Nullable Entry entry, long bytes) {}

    /** An adopted cache's key is the application's own object, which may refer to anything. */
    private static final long LARGEST_KEY = 4096;

    /** Estimating goes through the whole value, so the caller must hold no key's lock. */
    Measured measure(Address address, Entry entry) {
        long keyBytes = bytesOfKey(address.key());
        long bytes = keyBytes
                + ENTRY_OVERHEAD
                + (long) GROUP_OVERHEAD * Math.max(0, address.groups().size() - 1)
                + HeapSize.of(CopyOnRead.retained(entry.content()), memory.limit(), copier.beans());
        if (bytes <= memory.limit()) {
            return new Measured(address.key(), entry, bytes);
        }
        counts.add(Count.TOO_LARGE_FOR_MEMORY);
        counts.adder(Count.BYTES_DROPPED_FOR_MEMORY).add(bytes);
        if (!warned.getAndSet(true)) {
            log.warn("Cache '" + cache + "' did not keep a value in this process. It takes at least " + bytes
                    + " bytes of heap, and " + memoryProperty + " is " + memory.limit() + " bytes.");
        }
        return new Measured(address.key(), null, keyBytes);
    }

    /** Sets the key's entry. The caller holds the key's lock, and enforces the memory bound after releasing it. */
    void hold(Measured measured) {
        KeyState present = findQuietly(measured.key);
        KeyState keyState = present == null ? add(measured.key, measured.bytes) : present;
        memory.add(keyState.hold(measured.entry, measured.bytes));
    }

    /** Replaces an entry by one with the same value, or by none. The caller holds the key's lock. */
    void change(KeyState keyState, @Nullable Entry next, long keyBytes) {
        memory.add(keyState.hold(next, next == null ? keyBytes : keyState.bytes()));
    }

    long bytesOfKey(Object key) {
        return KEY_OVERHEAD + HeapSize.of(key, LARGEST_KEY, copier::isBean);
    }

    /** Adds the key, unless another thread just has, and returns its state. */
    private KeyState add(Object key, long bytes) {
        KeyState created = new KeyState(time.now());
        KeyState present;
        memory.add(created.hold(null, bytes));
        try {
            ADDING.set(true);
            Map.Entry<Object, KeyState> unusable = table.estimatedSize() < maximumSize ? null : unusableKeys.find();
            if (unusable != null) {
                drop(unusable.getKey(), unusable.getValue());
            }
            present = table.asMap().putIfAbsent(key, created);
        } finally {
            ADDING.set(false);
        }
        // Caffeine leaves the upkeep to a thread that is already at it. The table must stay within its bound meanwhile.
        if (table.estimatedSize() > maximumSize) {
            table.cleanUp();
        }
        if (present != null) {
            memory.add(-created.retire());
        }
        return present == null ? created : present;
    }

    long size() {
        return table.estimatedSize();
    }

    Map<Object, KeyState> view() {
        return Collections.unmodifiableMap(table.asMap());
    }

    /**
     * Continues the current pass over the table for at most {@code most} keys, and returns how many of those it did not
     * need. A key that has no usable entry in two passes in a row is dropped, with its counts.
     */
    int sweep(int most) {
        if (!pass.hasNext() && time.now() >= nextPass) {
            pass = table.asMap().entrySet().iterator();
            nextPass = time.now() + BETWEEN_PASSES;
        }
        int left = most;
        for (; left > 0 && pass.hasNext(); left--) {
            Map.Entry<Object, KeyState> next = pass.next();
            if (!isOfUse(next.getValue().entry(), staleWindow)
                    && next.getValue().staysIdle()) {
                drop(next.getKey(), next.getValue());
            }
        }
        return left;
    }

    /** Drops the keys whose entry can never be served again, and adds the bytes of each other key to its rank. */
    void dropUnusableAndRank(long[] bytesByRank) {
        table.asMap().forEach((key, keyState) -> {
            Entry entry = keyState.entry();
            if (entry == null || isOfUse(entry, staleWindow)) {
                bytesByRank[keyState.rankAgain()] += keyState.bytes();
            } else {
                drop(key, keyState);
            }
        });
    }

    /**
     * Drops all keys below the rank, and those of that rank until they add up to {@code bytes}. Returns how many of
     * those bytes are still to be freed.
     */
    long dropUpTo(int rank, long bytes) {
        long left = bytes;
        for (Map.Entry<Object, KeyState> next : table.asMap().entrySet()) {
            int own = next.getValue().rank();
            if (own < rank || (own == rank && left > 0)) {
                boolean fresh = isOfUse(next.getValue().entry(), 0);
                long freed = drop(next.getKey(), next.getValue());
                left -= own == rank ? freed : 0;
                if (fresh && freed > 0) {
                    counts.add(Count.EVICTED_FOR_MEMORY);
                    counts.adder(Count.BYTES_DROPPED_FOR_MEMORY).add(freed);
                }
            }
        }
        return left;
    }

    private long drop(Object key, KeyState keyState) {
        table.asMap().remove(key, keyState);
        long freed = keyState.retire();
        memory.add(-freed);
        return freed;
    }

    private boolean isOfUse(@Nullable Entry entry, long window) {
        return entry != null && entry.isUsable(window, time.now());
    }
}
