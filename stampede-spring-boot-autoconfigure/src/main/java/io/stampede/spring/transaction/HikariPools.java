package io.stampede.spring.transaction;

import com.zaxxer.hikari.HikariDataSource;
import com.zaxxer.hikari.metrics.IMetricsTracker;
import com.zaxxer.hikari.pool.HikariPool;
import io.stampede.core.load.ConnectionPools;
import io.stampede.objects.model.PrivateField;
import io.stampede.spring.method.BeanIndex;
import java.sql.SQLException;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.WeakHashMap;
import java.util.concurrent.locks.LockSupport;
import java.util.function.BooleanSupplier;
import javax.sql.DataSource;
import org.apache.commons.logging.Log;
import org.apache.commons.logging.LogFactory;
import org.springframework.util.ClassUtils;

/**
 * Looks into the Hikari pools behind the application's {@code DataSource} beans. It wraps no bean, since Spring Boot reads
 * a pool's fields for its metrics, and would find those of a proxy empty. A thread's stack shows whether it waits for a
 * connection, and the pool's metrics tracker hears when it has got one.
 *
 * <p>The monitor covers the map of pools and the change of a pool's tracker.
 */
public final class HikariPools implements ConnectionPools {

    private static final Log log = LogFactory.getLog(HikariPools.class);
    private static final String BAG = "com.zaxxer.hikari.util.ConcurrentBag";
    private static final String BORROW = "borrow";
    private static final String NO_TRACKER = "$NopMetricsTrackerDelegate";
    private static final String UNTRACKED = "While that pool is empty, loads may exceed a budget.";

    private final BeanIndex beans;
    private final BooleanSupplier heldBySession;

    /** Whether each pool has our tracker. A routing {@code DataSource} may drop its pools, so the keys are weak. */
    private final Map<HikariPool, Boolean> pools = new WeakHashMap<>();

    public HikariPools(BeanIndex beans, BooleanSupplier heldBySession) {
        this.beans = beans;
        this.heldBySession = heldBySession;
    }

    @Override
    public boolean isHeldOutsideTransaction() {
        return heldBySession.getAsBoolean();
    }

    @Override
    public boolean find() {
        for (String name : beans.namesOf(DataSource.class)) {
            Object bean = beans.factory().getSingleton(name);
            try {
                if (bean instanceof DataSource source
                        && source.isWrapperFor(HikariDataSource.class)
                        && source.unwrap(HikariDataSource.class).getHikariPoolMXBean() instanceof HikariPool pool) {
                    add(pool);
                }
            } catch (SQLException | RuntimeException e) {
                log.trace("A DataSource has no pool for this thread", e);
            }
        }
        synchronized (this) {
            return !pools.isEmpty();
        }
    }

    private synchronized void add(HikariPool pool) {
        pools.putIfAbsent(pool, false);
    }

    @Override
    public synchronized boolean haveWaiters(Runnable onConnection) {
        List<HikariPool> exhausted = pools.keySet().stream()
                .filter(pool -> pool.getThreadsAwaitingConnection() > 0)
                .toList();
        for (HikariPool pool : exhausted) {
            if (pools.replace(pool, false, true)) {
                track(pool, onConnection);
                warnUnlessBorrowExists();
            }
        }
        return !exhausted.isEmpty();
    }

    /**
     * Hikari has room for one tracker and no getter for it. The application's own must go on running, so a pool whose
     * tracker cannot be read is left alone.
     */
    private static void track(HikariPool pool, Runnable onConnection) {
        Object delegate = new PrivateField<>("metricsTracker", Object.class, UNTRACKED).of(pool);
        if (delegate == null) {
            return;
        }
        IMetricsTracker own = delegate.getClass().getName().endsWith(NO_TRACKER)
                ? new IMetricsTracker() {}
                : new PrivateField<>("tracker", IMetricsTracker.class, UNTRACKED).of(delegate);
        if (own != null) {
            pool.setMetricsTrackerFactory((name, stats) -> new Tracker(own, onConnection));
        }
    }

    /** Stacks are searched for this method by name, which would otherwise fail in silence if Hikari renamed it. */
    private static void warnUnlessBorrowExists() {
        ClassLoader loader = HikariPool.class.getClassLoader();
        if (!ClassUtils.isPresent(BAG, loader)
                || !ClassUtils.hasAtLeastOneMethodWithName(ClassUtils.resolveClassName(BAG, loader), BORROW)) {
            log.warn("Stampede cannot find " + BAG + "." + BORROW + ", so it cannot see that a load waits for a"
                    + " connection. While a pool is empty, callers in transactions may wait until they time out.");
        }
    }

    @Override
    public boolean isWaiting(Thread thread) {
        return LockSupport.getBlocker(thread) != null
                && Arrays.stream(thread.getStackTrace())
                        .anyMatch(frame -> frame.getClassName().equals(BAG)
                                && frame.getMethodName().equals(BORROW));
    }

    private record Tracker(IMetricsTracker own, Runnable onConnection) implements IMetricsTracker {

        @Override
        public void recordConnectionAcquiredNanos(long nanos) {
            own.recordConnectionAcquiredNanos(nanos);
            onConnection.run();
        }

        @Override
        public void recordConnectionCreatedMillis(long millis) {
            own.recordConnectionCreatedMillis(millis);
        }

        @Override
        public void recordConnectionUsageMillis(long millis) {
            own.recordConnectionUsageMillis(millis);
        }

        @Override
        public void recordConnectionTimeout() {
            own.recordConnectionTimeout();
        }

        @Override
        public void close() {
            own.close();
        }
    }
}
