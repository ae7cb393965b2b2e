package io.stampede.core.warm;

import io.stampede.core.cache.TypedCache;
import io.stampede.core.load.LoadContext;
import io.stampede.core.policy.Policy;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import org.jspecify.annotations.Nullable;

/**
 * The keys of one {@link TypedCache} that this node keeps warm, because its own callers have read them within {@code
 * keep-warm}. There are at most {@code maximum-size} of them.
 *
 * <p>The monitor covers only the adding of keys, so that the bound is exact.
 */
public final class WarmKeys {

    /** How long a key is kept although no value has been seen for it and no load of it is under way. */
    private static final long WAIT_FOR_FIRST_VALUE = Duration.ofSeconds(1).toNanos();

    private record Idle(WarmKey key, long time) {}

    private final TypedCache typedCache;
    private final Policy policy;
    private final Map<Object, WarmKey> keys = new ConcurrentHashMap<>();
    private volatile boolean lackedRoom;

    WarmKeys(TypedCache typedCache) {
        this.typedCache = typedCache;
        policy = typedCache.cache().policy();
    }

    /**
     * Notes a read, and returns whether the reader should {@link #keep} their call. A call that a refresh makes is no
     * read, or keys could keep each other warm for ever.
     *
     * @param parent the running load that makes the call, if there is one
     */
    public boolean noteRead(Object key, @Nullable LoadContext parent) {
        if (parent != null && parent.isKeepingWarm()) {
            return false;
        }
        WarmKey known = keys.get(key);
        if (known != null) {
            if (!known.read) {
                known.read = true;
            }
            return known.wantsNewCall;
        }
        return hasRoom() && typedCache.cache().backgroundDisabledReason() == null;
    }

    private boolean hasRoom() {
        boolean room = keys.size() < policy.maximumSize();
        if (!room && !lackedRoom) {
            lackedRoom = true;
        }
        return room;
    }

    /** Keeps the call that loads these keys. Null stands for one that cannot be kept, so that not every hit tries. */
    public void keep(Collection<Object> read, @Nullable KeptCall call) {
        long now = now();
        for (Object key : read) {
            WarmKey kept = add(key, now);
            if (kept != null) {
                kept.keep(call, now);
                kept.observe(now);
            }
        }
    }

    private synchronized @Nullable WarmKey add(Object key, long now) {
        return hasRoom() ? keys.computeIfAbsent(key, unused -> new WarmKey(typedCache, key, now)) : keys.get(key);
    }

    /** Notes that a read has ended, so that its value is known even if it is evicted at once. */
    public void noteValue(Object key) {
        WarmKey known = keys.get(key);
        if (known != null) {
            known.observe(now());
        }
    }

    boolean refreshes(Object key) {
        WarmKey known = keys.get(key);
        return known != null && known.call != null;
    }

    void forget(WarmKey key) {
        keys.remove(key.key, key);
    }

    TypedCache typedCache() {
        return typedCache;
    }

    /** Forgets the keys that are no longer read, and returns those of the others that could be refreshed now. */
    List<Schedule.Candidate> review(long now) {
        if (typedCache.cache().backgroundDisabledReason() != null) {
            keys.clear();
        }
        if (lackedRoom) {
            lackedRoom = false;
            makeRoom(now);
        }
        List<Schedule.Candidate> candidates = new ArrayList<>();
        for (WarmKey key : keys.values()) {
            long idle = now - key.lastRead(now);
            key.observe(now);
            boolean gotNoValue = key.isNew()
                    && idle >= WAIT_FOR_FIRST_VALUE
                    && !typedCache.loads().isBusy(key.key);
            Schedule.Candidate candidate = key.candidate(now);
            if (gotNoValue || idle >= policy.keepWarm().toNanos()) {
                forget(key);
            } else if (candidate != null) {
                candidates.add(candidate);
            }
        }
        return candidates;
    }

    /** Forgets up to a tenth of the keys, those unread for longest. A key that was read within its ttl stays. */
    private void makeRoom(long now) {
        keys.values().stream()
                .map(key -> new Idle(key, now - key.lastRead(now)))
                .filter(idle -> idle.time >= policy.ttl().toNanos())
                .sorted(Comparator.comparingLong(Idle::time).reversed())
                .limit(1 + policy.maximumSize() / 10)
                .forEach(idle -> forget(idle.key));
    }

    int size() {
        return keys.size();
    }

    private long now() {
        return typedCache.cache().context().time().now();
    }
}
