package io.stampede.redis.store;

import io.stampede.core.store.Entry;
import io.stampede.core.store.Lifetime;
import io.stampede.core.store.Validity;
import io.stampede.redis.store.EntryReader.Found;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Decides whether a value that Redis cannot hold, and that this process keeps, may be served. It is in one of three
 * states:
 *
 * <ul>
 *   <li><em>Served as a near copy:</em> hits need no Redis, because the node hears all evictions.
 *   <li><em>Checked on each read:</em> the near cache is off, or the node may have missed an eviction. A read then asks
 *       Redis for the {@link Marker}. A read that finds it unchanged can make the value a near copy again.
 *   <li><em>Expired:</em> the application has expired the key. The value is checked on each read, and is stale.
 * </ul>
 *
 * <p>The monitor covers every change. A hit takes no lock.
 */
final class InProcessValidity implements Validity {

    /**
     * When Redis accepted a load's value.
     *
     * @param granted when the load got its ticket, on Redis's clock
     * @param serverTime when the write ran, on Redis's clock
     * @param received when its reply arrived, on this node's clock
     */
    record Written(long granted, long serverTime, long received) {

        /** For a put, whose reply does not say whether Redis accepted it. Only a marker with its token shows that. */
        static final Written UNCONFIRMED = new Written(0, 0, Long.MIN_VALUE);
    }

    private final long token;
    private final long expiries;
    private final Written written;
    private volatile Validity current = Validities.NEVER;

    /** A time on this node's clock at which the value had not been expired yet. */
    private long checkedAt = Long.MIN_VALUE;

    private long expiredAt = Long.MAX_VALUE;

    InProcessValidity(Marker marker, Written written) {
        this.written = written;
        token = marker.token();
        expiries = marker.expiries();
    }

    /** The validity of an entry whose value stays in this process, or null for any other entry. */
    static @Nullable InProcessValidity of(@Nullable Entry entry) {
        return entry != null && entry.validity() instanceof InProcessValidity validity ? validity : null;
    }

    @Override
    public boolean isNotEvicted() {
        return current.isNotEvicted();
    }

    @Override
    public boolean isServable(long now) {
        return current.isServable(now);
    }

    @Override
    public List<String> groupNames() {
        return current.groupNames();
    }

    /** Whether the other value's load began after this one's, with no eviction in between. */
    boolean isSupersededBy(@Nullable InProcessValidity other) {
        return other != null && other.token == token && other.written.granted > written.granted;
    }

    /** Whether the marker shows that the value has been neither evicted nor expired. */
    boolean isVouchedForBy(@Nullable Marker marker) {
        return marker != null && marker.token() == token && marker.expiries() == expiries;
    }

    /** Sets the condition under which hits are served without Redis. An expired value is never served that way. */
    synchronized void follow(Validity validity) {
        current = expiredAt == Long.MAX_VALUE ? validity : new Validities.TimingOnly(validity);
    }

    /** The value's lifetime for the call that made this read, or null if the value has been evicted. */
    synchronized @Nullable Lifetime check(Found found, Lifetime lifetime) {
        Marker marker = found.marker();
        if (marker == null || marker.token() != token) {
            // A read that ran just before the value's write cannot have seen its marker.
            boolean writtenSince = written.serverTime > found.serverTime() && written.received >= found.sent();
            return writtenSince ? afterExpiry(lifetime) : null;
        }
        if (marker.expiries() > expiries && expiredAt == Long.MAX_VALUE) {
            // The marker has the time of the last expiry only. After several, the first is taken to be as early as it
            // can have been, so that the stale windows never run too long.
            long last = found.sent() - Math.max(0, found.serverTime() - marker.expiredAt()) * 1000;
            expiredAt = Math.max(lifetime.loadedAt(), marker.expiries() == expiries + 1 ? last : checkedAt);
            follow(current);
        }
        checkedAt = Math.max(checkedAt, found.sent());
        return afterExpiry(lifetime);
    }

    private Lifetime afterExpiry(Lifetime lifetime) {
        return expiredAt == Long.MAX_VALUE ? lifetime : lifetime.expiredAt(expiredAt);
    }
}
