package io.stampede.spring.jpa;

import io.stampede.core.concurrent.Time;
import io.stampede.core.store.Store;
import java.util.Collections;
import java.util.Set;
import java.util.WeakHashMap;
import org.hibernate.SessionEventListener;
import org.hibernate.proxy.LazyInitializer;
import org.jspecify.annotations.Nullable;

/**
 * Notes when one session first read, and cuts the proxies of cache hits loose from the session when it closes. Like its
 * session it is used by one thread at a time. It must not refer to the session, which is its weak key in a map.
 */
@SuppressWarnings("serial") // Spring never serializes the sessions that it manages
final class SessionWatch implements SessionEventListener {

    private final Time time;
    private final Set<LazyInitializer> proxies = Collections.newSetFromMap(new WeakHashMap<>(2));

    /** Null while the session has read nothing. */
    private @Nullable Long firstRead;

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
        }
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
