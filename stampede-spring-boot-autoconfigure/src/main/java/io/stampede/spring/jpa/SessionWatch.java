package io.stampede.spring.jpa;

import io.stampede.core.concurrent.Time;
import io.stampede.core.store.Store;
import io.stampede.spring.jdbc.LoadTables;
import java.util.Collections;
import java.util.Set;
import java.util.WeakHashMap;
import org.hibernate.SessionEventListener;
import org.hibernate.proxy.LazyInitializer;
import org.jspecify.annotations.Nullable;

/**
 * Notes when and where one session has read, and cuts the proxies of cache hits loose from the session when it closes. Like its
 * session it is used by one thread at a time. It must not refer to the session, which is its weak key in a map.
 */
@SuppressWarnings("serial") // Spring never serializes the sessions that it manages
final class SessionWatch implements SessionEventListener {

    private final Time time;
    private final Set<LazyInitializer> proxies = Collections.newSetFromMap(new WeakHashMap<>(2));

    /** Null while the session has read nothing. */
    private @Nullable Long firstRead;

    /** The thread on which the session has read all that it holds, through its present connection. Otherwise null. */
    private @Nullable Thread tracedOn;

    /** @param holdsEntities whether the session has entities already, which it may have read at any time */
    SessionWatch(Time time, boolean holdsEntities) {
        this.time = time;
        firstRead = holdsEntities ? Store.UNKNOWN_START : null;
    }

    @Nullable
    Long firstRead() {
        return firstRead;
    }

    /** The time is taken before the statement runs, because an eviction may come while its rows are on their way. */
    @Override
    public void jdbcPrepareStatementStart() {
        reads();
    }

    @Override
    public void cacheGetStart() {
        reads();
    }

    private void reads() {
        if (firstRead == null) {
            firstRead = time.now();
            tracedOn = Thread.currentThread();
        } else if (!isTraced()) {
            tracedOn = null;
        }
    }

    @Override
    public void cacheGetEnd(boolean hit) {
        LoadTables load = hit ? LoadTables.current() : null;
        if (load != null) {
            load.readUnknown("A load read from Hibernate's second-level cache.");
        }
        tracedOn = hit ? null : tracedOn;
    }

    @Override
    public void jdbcConnectionReleaseEnd() {
        tracedOn = null;
    }

    boolean isTraced() {
        return Thread.currentThread().equals(tracedOn);
    }

    void detachAtEnd(LazyInitializer proxy) {
        proxies.add(proxy);
    }

    @Override
    public void end() {
        proxies.forEach(LazyInitializer::unsetSession);
        proxies.clear();
    }
}
